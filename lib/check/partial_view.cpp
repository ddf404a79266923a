#include "check/partial_view.h"

#include <algorithm>
#include <set>

#include "check/evidence/evidence.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

std::set<NodeIndex> switches_among(const Graph& graph, std::span<const PortRef> ports) {
  std::set<NodeIndex> switches;
  for (const PortRef port : ports) {
    if (graph.node(port.node).is_switch()) switches.insert(port.node);
  }
  return switches;
}

const Falls& falls_that_count(const Evidence& evidence) {
  return evidence.counters.since_baseline.empty() ? evidence.counters.falls : evidence.counters.falls_since_baseline;
}

bool rests_on_its_cables(const Evidence& evidence, const Finding& finding) {
  using enum Kind;
  constexpr std::array kinds{narrow_link,     slow_link,     error_counters, new_errors,
                             high_error_rate, marginal_link, module_alarm,   rebooted_hosts};
  // A restart of the switch, which its other cables would show, may explain a fall and the errors that came with it.
  const auto has_fallen = [&evidence](const PlaceEnd* end) {
    return end->ref() && falls_that_count(evidence).at(evidence.leading_end(*end->ref())).own != 0;
  };
  return std::ranges::count(kinds, finding.kind) != 0 && std::ranges::none_of(finding.ends(), has_fallen);
}

// Of the switch, or of the whole host, that has this port.
bool are_all_cables_read(const Evidence& evidence, PortRef port) {
  std::vector<NodeIndex> nodes{port.node};
  if (const Host* host = evidence.hosts.of(port.node)) {
    for (const HostAdapter& adapter : host->adapters) nodes.push_back(adapter.port.node);
  }
  return std::ranges::all_of(nodes, [&](NodeIndex node) {
    return std::ranges::all_of(evidence.graph.node(node).ports, [&](const Port& own) {
      return !own.peer || evidence.snapshot.counters->find(*own.peer) != nullptr;
    });
  });
}

}  // namespace

std::vector<PortRef> with_related_down_ports(const Graph& graph, std::span<const PortRef> ports) {
  const std::set<NodeIndex> switches = switches_among(graph, ports);
  const std::vector<unsigned> tiers = find_tiers(graph);
  std::set<PortRef> all(ports.begin(), ports.end());
  for (const PortRef down : down_switch_ports(graph)) {
    if (switches.contains(down.node) || tiers[down.node] > 1) all.insert(down);
  }
  return {all.begin(), all.end()};
}

std::vector<PortRef> ports_to_read(const Graph& graph, std::span<const PortRef> chosen, const Criteria& criteria) {
  std::vector<PortRef> ports = with_related_down_ports(graph, chosen);
  const auto has_snapshots = [](const Baseline& baseline) { return !baseline.snapshots.empty(); };
  if (std::ranges::none_of(criteria.baselines, has_snapshots)) return ports;
  std::set<PortRef> all(ports.begin(), ports.end());
  for (const NodeIndex node : switches_among(graph, chosen)) {
    for (const Port& port : graph.node(node).ports) {
      if (port.peer && graph.node(port.peer->node).is_switch()) all.insert({*port.peer, *graph.port(*port.peer).peer});
    }
  }
  return {all.begin(), all.end()};
}

bool needs_whole_fabric(const Examination& examination) {
  if (!examination.evidence || !examination.findings.gaps.empty()) return true;
  const Evidence& evidence = *examination.evidence;
  return !evidence.snapshot.complete() || !std::ranges::all_of(examination.findings.found, [&](const Finding& one) {
    return rests_on_its_cables(evidence, one);
  });
}

bool has_unproven_restart(const Evidence& evidence) {
  return std::ranges::any_of(falls_that_count(evidence).cables(), [&evidence](const auto& cable) {
    const CableFalls& falls = cable.second;
    return falls.restarts != 0 && !are_all_cables_read(evidence, falls.restarted);
  });
}

}  // namespace ibx::check
