#include "routing/route_report.h"

#include <algorithm>
#include <set>

#include <fmt/format.h>
#include "base/text.h"
#include "model/analysis/memberships.h"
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
    if (graph.node(a.node).is_switch() || graph.node(b.node).is_switch() || graph.end_port(a) != a) continue;
    if (graph.port(a).is_active() && graph.port(b).is_active()) {
      report.hosts += 2;
      report.host_pairs.all += 2;
      report.paths_by_length[1] += 2;
    } else {
      report.left_out.insert(report.left_out.end(), {a, b});
    }
  }
}

std::optional<uint64_t> separated_pairs_among(const Partitions& partitions, const std::set<PortRef>& ends) {
  if (std::ranges::any_of(ends, [&](PortRef end) { return partitions.find(end) == nullptr; })) return std::nullopt;
  return count_separated_pairs(partitions, std::vector(ends.begin(), ends.end()));
}

void count_separated(const Snapshot& snapshot, const Mesh& mesh, RouteReport& report) {
  if (!snapshot.partitions) return;
  const Graph& graph = snapshot.graph();
  std::set<PortRef> hosts, all;
  for (const Terminal& terminal : mesh.terminals) {
    all.insert(graph.end_port(terminal.port));
    if (terminal.is_host) hosts.insert(graph.end_port(terminal.port));
  }
  // With no switch, the fabric is two hosts and a cable.
  if (mesh.switches.empty() && report.host_pairs.all != 0) {
    for (const PortRef end : graph.end_ports()) hosts.insert(end);
    all = hosts;
  }
  report.separated_host_pairs = separated_pairs_among(*snapshot.partitions, hosts);
  const std::optional<uint64_t> of_all = separated_pairs_among(*snapshot.partitions, all);
  if (of_all) report.separated_switch_pairs = *of_all - report.separated_host_pairs.value_or(0);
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
  count_separated(snapshot, survey.mesh, report);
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
