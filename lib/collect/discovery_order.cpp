#include "collect/discovery_order.h"

#include <algorithm>
#include <tuple>

#include "base/text.h"

namespace ibx {
namespace {

// Gives each node the route and NodeInfo of its first arrival, and returns the nodes in that order.
std::vector<NodeIndex> replay_arrivals(Graph& graph, bool asked_for_fdr10) {
  std::vector<NodeIndex> order;
  std::vector<bool> placed(graph.size());
  const auto on_arrival = [&](const Arrival& arrival) {
    if (!arrival.first) return;
    Node& node = graph.node(arrival.at.node);
    node.route = arrival.route;
    node.info.set(NodeInfo::local_port, arrival.at.port).set(NodeInfo::port_guid, graph.port(arrival.at).guid);
    order.push_back(arrival.at.node);
    placed[arrival.at.node] = true;
  };
  walk_breadth_first(graph, on_arrival, asked_for_fdr10);
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    if (!placed[index]) order.push_back(index);
  }
  return order;
}

// A switch that falls silent would otherwise fail once for each port.
void merge_port_failures(std::vector<Failure>& failures) {
  const auto same_cause = [](const Failure& a, const Failure& b) {
    return a.port && b.port &&
           std::tie(a.kind, a.node, a.attribute, a.reason) == std::tie(b.kind, b.node, b.attribute, b.reason);
  };
  std::vector<Failure> merged;
  for (auto first = failures.begin(); first != failures.end();) {
    const auto end =
        std::find_if_not(first + 1, failures.end(), [&](const auto& next) { return same_cause(*first, next); });
    if (const auto more = static_cast<size_t>(end - first - 1); more > 0) {
      first->reason += fmt::format("; the same for {}", count_of(more, "more port"));
    }
    merged.push_back(std::move(*first));
    first = end;
  }
  failures = std::move(merged);
}

}  // namespace

void put_in_stock_order(Topology& topology, const std::set<NodeIndex>& cut_off, std::span<const Link> avoided) {
  Graph& graph = topology.graph;
  std::vector<NodeIndex> order = replay_arrivals(graph, topology.asked_for_fdr10);
  if (!avoided.empty()) {
    for (const Link& link : avoided) graph.disconnect(link.a);
    replay_arrivals(graph, topology.asked_for_fdr10);
    for (const Link& link : avoided) graph.connect(link.a, link.b);
  }
  std::erase_if(order, [&](NodeIndex index) { return cut_off.contains(index); });
  std::erase_if(topology.failures, [&](const Failure& failure) {
    return (failure.behind && cut_off.contains(failure.behind->node)) ||
           (failure.node && cut_off.contains(*failure.node));
  });
  std::vector<NodeIndex> place_of(graph.size());
  for (NodeIndex place = 0; place < order.size(); ++place) place_of[order[place]] = place;
  graph.reorder(order);

  for (const Node& node : graph.nodes()) topology.max_hops = std::max(topology.max_hops, node.route.hops());
  for (Failure& failure : topology.failures) {
    if (failure.behind) failure.behind->node = place_of[failure.behind->node];
    if (failure.node) failure.node = place_of[*failure.node];
  }
  std::sort(topology.failures.begin(), topology.failures.end(), [](const auto& a, const auto& b) {
    return std::tie(a.behind, a.node, a.attribute, a.port) < std::tie(b.behind, b.node, b.attribute, b.port);
  });
  merge_port_failures(topology.failures);
}

}  // namespace ibx
