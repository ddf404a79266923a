#include "routing/route_report.h"

#include <algorithm>

#include "base/text.h"
#include "routing/route_survey.h"

namespace ibx::routing {
namespace {

std::optional<std::string> why_no_tables(const Snapshot& snapshot) {
  const auto& failures = snapshot.topology.failures;
  for (const Failure& failure : failures) {
    const bool is_cut_short = failure.kind == Failure::Kind::local_port || failure.kind == Failure::Kind::not_run;
    if (is_cut_short || snapshot.graph().size() == 0) return "discovery failed";
  }
  if (snapshot.graph().size() == 0) return "no node was found";
  if (!snapshot.tables) return "the file has no forwarding tables";
  for (const Failure& failure : snapshot.tables->failures) {
    if (failure.kind == Failure::Kind::not_run) return failure.reason;
  }
  return std::nullopt;
}

void note_adaptive_routing(const Tables& tables, RouteReport& report) {
  size_t unknown = 0;
  for (const SwitchTables& one : tables.switches) {
    if (one.adaptive_routing.value_or(false)) report.adaptive_switches.push_back(one.node);
    if (!one.adaptive_routing && one.unicast.top()) ++unknown;
  }
  if (!report.adaptive_switches.empty()) {
    report.notes.push_back(
        fmt::format("adaptive routing is on in {}, so the tables show only one of the possible paths",
                    count_of(report.adaptive_switches.size(), "switch", "switches")));
  }
  if (unknown != 0) {
    report.notes.push_back(fmt::format(
        "{} did not say whether adaptive routing is on; if so, the tables show only one of the possible paths",
        count_of(unknown, "switch", "switches")));
  }
}

// Adapters that are cabled to each other need no table.
void count_hosts_without_switches(const Graph& graph, RouteReport& report) {
  for (const auto& [a, b] : graph.links()) {
    const auto is_active = [&](PortRef end) {
      return graph.port(end).info && graph.port(end).info->get(PortInfo::state) == PortState::active;
    };
    if (graph.node(a.node).is_switch() || graph.node(b.node).is_switch() || graph.end_port(a) != a) continue;
    if (is_active(a) && is_active(b)) {
      report.hosts += 2;
      report.host_pairs.all += 2;
      report.paths_by_length[1] += 2;
    } else {
      report.left_out.insert(report.left_out.end(), {a, b});
    }
  }
}

}  // namespace

RouteReport survey_all_routes(const Snapshot& snapshot) {
  RouteReport report{why_no_tables(snapshot).value_or("")};
  if (!snapshot.tables || !report.has_tables()) return report;
  const Tables& tables = *snapshot.tables;
  const RouteSurvey survey(snapshot.graph(), tables);
  report.left_out = survey.mesh.left_out;
  report.switches = survey.mesh.switches.size();
  report.hosts = survey.mesh.host_ports;
  for (const Mesh::Switch& one : survey.mesh.switches)
    report.private_table_switches += one.may_use_private_tables ? 1 : 0;
  report.multicast_groups = survey.multicast.groups;
  report.host_pairs = survey.unicast.host_pairs;
  report.switch_pairs = survey.unicast.switch_pairs;
  report.paths_by_length = survey.unicast.paths_by_length;
  report.detours = survey.unicast.detours;
  report.longest_detour = survey.unicast.longest_detour;
  count_hosts_without_switches(snapshot.graph(), report);
  note_adaptive_routing(tables, report);

  const Lanes no_lanes{.why_incomplete = "they were not read"};
  const Lanes& lanes = tables.lanes ? *tables.lanes : no_lanes;
  report.credit_loops = find_credit_loops(survey.mesh, survey.cycles, lanes, survey.multicast.trees);
  if (report.credit_loops.empty() && !survey.cycles.loops.empty()) {
    report.notes.emplace_back(
        "the routes form cycles that virtual lanes separate, as long as programs use the SLs that the SA gives");
  }
  Balance balance = weigh_balance(survey.mesh, survey.unicast.loads);
  report.tiers = std::move(balance.tiers);
  report.crowded = std::move(balance.crowded);
  report.faults = survey.unicast.faults;
  report.tree_faults = survey.multicast.faults;
  report.why_lanes_are_unknown = lanes.why_incomplete;
  return report;
}

}  // namespace ibx::routing
