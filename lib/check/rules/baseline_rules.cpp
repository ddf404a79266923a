// Where the cabling differs from the baselines.
#include <algorithm>

#include "base/text.h"
#include "check/rules.h"
#include "check/rules/wording.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

std::string or_update(const Evidence& evidence, std::string_view advice) {
  return fmt::format(
      "{}; if the change is meant, {}", advice,
      evidence.criteria.baselines.empty() ? "run 'ibx accept --only' with these names" : "update the baseline");
}

// A node is found by its first cable.
PortRef first_cabled_port(const Graph& graph, NodeIndex index) {
  const auto& ports = graph.node(index).ports;
  const auto cabled = std::ranges::find_if(ports, [](const Port& port) { return port.peer.has_value(); });
  return {index, static_cast<PortNumber>(cabled == ports.end() ? 0 : cabled - ports.begin())};
}

Finding replaced_node(const Evidence& evidence, const CablingDifferences::Replacement& one) {
  const auto with_guid = [](const LinkEnd& end) {
    return to_string(end) + (end.guid && !end.shares_name ? " (" + to_string(*end.guid) + ")" : "");
  };
  Finding finding = at_cable(evidence, Kind::replaced_node, first_cabled_port(evidence.graph, one.is),
                             fmt::format("{} stands where {} has {}", with_guid(evidence.node_at(one.is)),
                                         baseline_name(evidence), with_guid(one.was)),
                             or_update(evidence, "see that it is the right device"));
  finding.cuts_off = {one.was};
  return finding;
}

Finding moved_cables(const Evidence& evidence, const CablingDifferences::Moves& moves) {
  const Place planned = moves.front().planned;
  Finding finding = at_cable(evidence, Kind::moved_link, moves.front().kept,
                             fmt::format("{} has {}", baseline_name(evidence), to_string(planned)),
                             or_update(evidence, "move the cable back"));
  if (moves.size() == 1) return finding;
  finding.places.emplace_back(evidence.cable_at(moves.back().kept));
  finding.problem = "two cables are swapped";
  finding.details = {
      fmt::format("they are {} and {}", to_string(finding.places.front()), to_string(finding.places.back())),
      fmt::format("{} has {} and {}", baseline_name(evidence), to_string(planned),
                  to_string(Place(moves.back().planned)))};
  finding.advice =
      or_update(evidence, fmt::format("swap the cables in {} and {}", to_string(evidence.far_end(moves.front().kept)),
                                      to_string(evidence.far_end(moves.back().kept))));
  return finding;
}

void note_ports_that_do_not_exist(const Evidence& evidence, Finding& finding) {
  for (const PlaceEnd* end : finding.ends()) {
    const auto node = evidence.graph.find(end->guid.value_or(Guid{}));
    if (node && end->port > evidence.graph.node(*node).port_count()) {
      finding.details.push_back(to_string(*end) + " does not exist");
    }
  }
}

Finding missing_cable(const Evidence& evidence, const AtCable& cable) {
  Finding finding{.kind = Kind::missing_link,
                  .places = {cable},
                  .problem = evidence.run.remembered != nullptr ? "down" : "in the baseline, but down or not cabled",
                  .advice = or_update(evidence, "plug in, reseat or replace the cable")};
  note_ports_that_do_not_exist(evidence, finding);
  explain_disabled_ports(evidence, finding);
  return finding;
}

// The lost uplinks of a leaf have one cause. Within a tier, a cable goes with the switch that has lost more.
void check_missing_cables(const Evidence& evidence, std::span<const AtCable> cables, Findings& findings) {
  std::map<std::optional<NodeIndex>, size_t> lost_at;
  for (const AtCable& cable : cables) {
    for (const PlaceEnd* end : {&cable.a, &cable.b}) ++lost_at[end->index];
  }
  for (const AtCable& cable : cables) {
    Finding finding = missing_cable(evidence, cable);
    if (cable.a.index && cable.b.index && evidence.is_switch(*cable.b.index)) {
      const bool is_level = evidence.tiers[*cable.a.index] == evidence.tiers[*cable.b.index];
      finding.cause = is_level && lost_at[cable.b.index] > lost_at[cable.a.index] ? cable.b.index : cable.a.index;
    }
    findings.add(std::move(finding));
  }
}

Finding absent_node(const Evidence& evidence, const CablingDifferences::AbsentNode& absent, bool is_of_plan) {
  Finding finding{.kind = Kind::missing_node,
                  .subject = {AtNode{absent.node}},
                  .places = {absent.cables.begin(), absent.cables.end()},
                  .problem = evidence.run.remembered != nullptr ? "gone" : "in the baseline, but not in the fabric",
                  .advice = or_update(evidence, fmt::format("see that it has power and is cabled{}",
                                                            is_of_plan ? ", and that the plan spells it right" : "")),
                  .weight = absent.cables.size()};
  std::vector<Place> ports;
  for (const AtCable& cable : absent.cables) ports.emplace_back(AtPort{cable.a});
  finding.details.push_back("it should be behind " + to_string(ports));
  note_ports_that_do_not_exist(evidence, finding);
  explain_disabled_ports(evidence, finding);
  add_cut_off(finding, "takes with it", absent.beyond);
  return finding;
}

// The hosts of a new switch came with it.
void check_additions(const Evidence& evidence, const std::set<PortRef>& at_spare_ports, Findings& findings) {
  const Graph& graph = evidence.graph;
  const bool has_plan = std::ranges::any_of(evidence.expected.comparisons(), &CablingDifferences::is_plan);
  std::map<NodeIndex, std::vector<Place>> new_nodes;
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    if (!evidence.expected.is_new(index) || evidence.cables.first_chip(index) != index) continue;
    const PortRef port = first_cabled_port(graph, index);
    // Nobody writes the nodes inside a chassis into a plan.
    const bool is_implied = has_plan && !evidence.is_switch(index) && evidence.cables.is_internal(port);
    if (is_implied || at_spare_ports.contains(evidence.leading_end(port))) continue;
    const auto switches = neighbouring_switches(graph, index);
    if (evidence.is_switch(index) || switches.empty() || !evidence.expected.is_new(switches.front())) {
      new_nodes.try_emplace(index);
    } else {
      new_nodes[evidence.cables.first_chip(switches.front())].emplace_back(AtNode{evidence.node_at(index)});
    }
  }
  for (const auto& [index, hosts] : new_nodes) {
    Finding finding =
        at_cable(evidence, Kind::new_node, first_cabled_port(graph, index),
                 fmt::format("{} is not in {}", to_string(evidence.node_at(index)), baseline_name(evidence)),
                 or_update(evidence, "find out who added it"));
    finding.weight += hosts.size();
    if (!hosts.empty()) finding.details.push_back("new with it: " + to_string(hosts));
    findings.add(std::move(finding));
  }
  for (const Cable& cable : evidence.cables.all()) {
    if (!evidence.expected.is_new(cable) || at_spare_ports.contains(evidence.leading_end(cable.a()))) continue;
    findings.add(at_cable(evidence, Kind::new_link, cable.a(), fmt::format("not in {}", baseline_name(evidence)),
                          or_update(evidence, "unplug the cable")));
  }
}

}  // namespace

void check_cabling(const Evidence& evidence, Findings& findings) {
  if (evidence.expected.comparisons().empty()) return;
  std::set<PortRef> at_spare_ports;
  for (const CablingDifferences& found : evidence.expected.comparisons()) {
    for (const auto& one : found.replacements) findings.add(replaced_node(evidence, one));
    for (const auto& moves : found.moves) findings.add(moved_cables(evidence, moves));
    check_missing_cables(evidence, found.missing_cables, findings);
    for (const auto& absent : found.absent_nodes) findings.add(absent_node(evidence, absent, found.is_plan));
    for (const PortRef port : found.used_spare_ports) {
      at_spare_ports.insert(evidence.leading_end(port));
      findings.add(at_cable(evidence, Kind::new_link, port,
                            fmt::format("the plan calls {} spare", to_string(evidence.end_at(port))),
                            or_update(evidence, "unplug the cable")));
    }
    std::ranges::copy(found.gaps, back_inserter(findings.gaps));
  }
  std::ranges::copy(evidence.expected.gaps(), back_inserter(findings.gaps));
  check_additions(evidence, at_spare_ports, findings);
}

}  // namespace ibx::check
