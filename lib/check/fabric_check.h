#pragma once

#include <map>

#include "check/advice.h"
#include "check/diagnosis.h"
#include "check/hosts.h"
#include "report/link_end.h"

namespace ibx::check {

// One fabric under the rules: the evidence, what earlier rules have learned, and the verdict so far.
struct FabricCheck {
  const Snapshot& snapshot;
  const Criteria& criteria;
  const Circumstances& circumstances;
  const Graph& graph = snapshot.graph();
  const Commands commands{snapshot, circumstances.via};
  // This fabric as the baseline's file has it. Null with no baseline, with a plan, or with a file of other fabrics.
  const Snapshot* baseline_snapshot = criteria.baseline ? criteria.baseline->snapshot_of(graph) : nullptr;

  const LinkEnds link_ends{graph, criteria.names};
  std::vector<unsigned> tiers;
  // For ports that lead to no known node: who should be there, and who can be reached only through them.
  std::map<PortRef, LinkEnd> expected_behind;
  std::map<PortRef, std::vector<std::string>> hidden_behind;
  std::map<PortRef, RateFloor> baseline_rates;
  Verdict verdict;
  mutable std::optional<Hosts> found_hosts;

  [[nodiscard]] const Hosts& hosts() const {
    return found_hosts ? *found_hosts : found_hosts.emplace(graph, criteria.names);
  }
  [[nodiscard]] LinkEnd end_at(PortRef port) const { return end_in(graph, port); }
  [[nodiscard]] LinkEnd end_in(const Graph& of, PortRef port) const;
  [[nodiscard]] LinkEnd node_at(NodeIndex index) const { return end_at({index, 0}).node(); }
  [[nodiscard]] LinkEnd far_end(PortRef port) const;
  // The end by which people know a cable: the switch's, on a link to a host.
  [[nodiscard]] PortRef leading_end(PortRef port) const;

  // Adds a finding about the link at `port`, or about the given ends.
  Finding& report_link(Kind kind, PortRef port, std::string problem, std::string advice);
  Finding& report(Kind kind, std::string subject, std::vector<LinkEnd> ends, std::string problem, std::string advice);
};

// The rules, in the order in which they run.
void compare_with_baseline(FabricCheck& check);
void check_link_changes(FabricCheck& check);
void check_answers(FabricCheck& check);
void check_subnet(FabricCheck& check);
void check_link_rates(FabricCheck& check);
void check_counters(FabricCheck& check);
void check_management_changes(FabricCheck& check);
void check_hosts(FabricCheck& check);
void check_trunks(FabricCheck& check);
void check_idle_ports(FabricCheck& check);

}  // namespace ibx::check
