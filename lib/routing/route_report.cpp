#include "routing/route_report.h"

#include <algorithm>

#include "base/text.h"
#include "report/failures.h"
#include "routing/route_findings.h"

namespace ibx::routing {
namespace {

std::optional<std::string> why_no_tables(const Snapshot& snapshot, const NodeNameMap& names) {
  const auto& failures = snapshot.topology.failures;
  for (const Failure& failure : failures) {
    const bool is_cut_short = failure.kind == Failure::Kind::local_port || failure.kind == Failure::Kind::not_run;
    if (is_cut_short || snapshot.graph().size() == 0) return describe(failure, snapshot.graph(), names);
  }
  if (snapshot.graph().size() == 0) return "no node was found";
  if (!snapshot.tables) return "the file has no forwarding tables";
  for (const Failure& failure : snapshot.tables->failures) {
    if (failure.kind == Failure::Kind::not_run) return failure.reason;
  }
  return std::nullopt;
}

void note_gaps(const Snapshot& snapshot, const NodeNameMap& names, const Mesh& mesh, RouteReport& report) {
  const LinkEnds ends(snapshot.graph(), names);
  std::vector<check::Gap>& gaps = report.verdict.unchecked;
  if (const uint64_t pairs = report.host_pairs.unknown; pairs != 0) {
    gaps.push_back({"routes", fmt::format("the routes of {}, which lead through what could not be read",
                                          count_of(pairs, "host pair"))});
  }
  if (!mesh.left_out.empty()) {
    std::vector<std::string> ports;
    for (const PortRef port : mesh.left_out) ports.push_back(to_string(ends.at(port)));
    gaps.push_back({"routes", fmt::format("the routes of {} with no Active link or no LID of its own: {}",
                                          count_of(ports.size(), "host port"), some_of(ports))});
  }
  for (const Failure& failure : snapshot.tables->failures) {
    gaps.push_back({"routes", "all forwarding tables: " + describe(failure, ends)});
  }
  for (const Failure& failure : snapshot.topology.failures) {
    gaps.push_back({"fabric", "all of the fabric: " + describe(failure, ends)});
  }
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
      report.verdict.unchecked.push_back({"routes", "the routes between two hosts, whose link is not Active"});
    }
  }
}

}  // namespace

RouteReport judge_routes(const Snapshot& snapshot, const NodeNameMap& names, std::string_view via) {
  RouteReport report;
  if (const auto why = why_no_tables(snapshot, names)) {
    report.verdict.unchecked.push_back({"routes", "the routes: " + *why});
    return report;
  }
  const Tables& tables = *snapshot.tables;
  const RouteSurvey survey(snapshot.graph(), tables);
  report.has_tables = true;
  report.verdict.nodes = snapshot.graph().size();
  report.verdict.links = snapshot.graph().links().size();
  report.switches = survey.mesh.switches.size();
  report.hosts = static_cast<size_t>(std::ranges::count(survey.mesh.terminals, true, &Terminal::is_host));
  report.multicast_groups = survey.multicast.groups;
  report.host_pairs = survey.unicast.host_pairs;
  report.switch_pairs = survey.unicast.switch_pairs;
  report.paths_by_length = survey.unicast.paths_by_length;
  report.detours = survey.unicast.detours;
  report.longest_detour = survey.unicast.longest_detour;
  count_hosts_without_switches(snapshot.graph(), report);
  note_gaps(snapshot, names, survey.mesh, report);
  note_adaptive_routing(tables, report);

  const Lanes no_lanes{.why_incomplete = "they were not read"};
  const Lanes& lanes = tables.lanes ? *tables.lanes : no_lanes;
  const auto loops = find_credit_loops(survey.mesh, survey.cycles, lanes, survey.multicast.trees);
  if (loops.empty() && !survey.cycles.loops.empty()) {
    report.notes.emplace_back(
        "the routes form cycles that virtual lanes separate, as long as programs use the SLs that the SA gives");
  }
  Balance balance = weigh_balance(survey.mesh, survey.unicast.loads);
  report.tiers = std::move(balance.tiers);

  RouteFindings findings(snapshot, names, via);
  findings.add_faults(survey.unicast.faults);
  for (const CreditLoop& loop : loops) findings.add_credit_loop(loop, lanes.why_incomplete);
  for (const TreeFault& fault : survey.multicast.faults) findings.add_tree_fault(fault);
  findings.add_crowded(balance.crowded);
  report.verdict.findings = findings.take();
  return report;
}

void add_to(check::Verdict& verdict, const RouteReport& report) {
  const std::vector<check::Finding>& more = report.verdict.findings;
  verdict.findings.insert(verdict.findings.end(), more.begin(), more.end());
  std::ranges::stable_sort(verdict.findings, {}, &check::Finding::kind);
  // The other rules have their own words for what discovery missed.
  for (const check::Gap& gap : report.verdict.unchecked) {
    if (gap.what == "routes") verdict.unchecked.push_back(gap);
  }
}

}  // namespace ibx::routing
