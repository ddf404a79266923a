#include "model/analysis/neighbourhood.h"

#include <set>
#include <utility>

namespace ibx {

Topology neighbourhood_of(const Topology& whole, PortRef start, unsigned hops) {
  Topology part = whole;
  Graph& graph = part.graph;
  graph.set_origin(graph.node(start.node).is_switch() ? PortRef{start.node, 0} : start);
  std::vector<NodeIndex> order;
  std::vector<std::optional<NodeIndex>> new_index(graph.size());
  std::vector<bool> is_inner(graph.size());
  std::set<PortRef> crossed;
  bool has_overshot = false;
  const auto on_arrival = [&](const Arrival& arrival) {
    if (arrival.route.hops() > hops && std::exchange(has_overshot, true)) return;
    if (arrival.from) crossed.insert(*arrival.from);
    if (new_index[arrival.at.node]) return;
    new_index[arrival.at.node] = static_cast<NodeIndex>(order.size());
    is_inner[arrival.at.node] = arrival.route.hops() < hops;
    order.push_back(arrival.at.node);
  };
  walk_breadth_first(graph, on_arrival, whole.asked_for_fdr10);
  for (const Link& link : graph.links()) {
    if (crossed.contains(link.a) || crossed.contains(link.b)) continue;
    graph.disconnect(link.a);
    for (const PortRef end : {link.a, link.b}) {
      if (!graph.node(end.node).is_switch()) graph.port(end).info.reset();
    }
  }
  std::erase_if(part.failures, [&](const Failure& failure) {
    return failure.node ? !new_index[*failure.node] : failure.behind && !is_inner[failure.behind->node];
  });
  for (Failure& failure : part.failures) {
    if (failure.node) failure.node = new_index[*failure.node];
    if (failure.behind && !new_index[failure.behind->node]) failure.behind.reset();
    if (failure.behind) failure.behind->node = new_index[failure.behind->node].value_or(0);
  }
  graph.reorder(order);
  return part;
}

std::optional<PortRef> end_of_route(const Graph& graph, const Route& route) {
  if (graph.size() == 0) return std::nullopt;
  std::optional<PortRef> at = graph.origin();
  for (const PortNumber exit : route.ports()) {
    const Node& node = graph.node(at->node);
    if (exit > node.port_count() || !(node.is_switch() || PortRef{at->node, exit} == graph.origin()))
      return std::nullopt;
    at = node.ports[exit].peer;
    if (!at) break;
  }
  return at;
}

}  // namespace ibx
