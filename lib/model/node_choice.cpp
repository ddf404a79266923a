#include "model/node_choice.h"

#include <algorithm>
#include <set>

namespace ibx {

std::vector<NodeIndex> NodeChoice::in(const Graph& graph) const {
  std::vector<NodeIndex> nodes;
  for (NodeIndex index = graph.size(); index-- > 0;) {
    if (takes(graph.node(index))) nodes.push_back(index);
  }
  if (takes_all()) return nodes;
  std::ranges::stable_sort(nodes, {}, [&](NodeIndex index) { return places_.at(graph.node(index).guid()); });
  return nodes;
}

std::vector<PortRef> NodeChoice::cable_ends(const Graph& graph) const {
  std::vector<PortRef> ends = ports_and_peers(graph);
  std::erase_if(ends, [&graph](PortRef end) { return !graph.node(end.node).is_linked(end.port); });
  return ends;
}

std::vector<PortRef> NodeChoice::ports_and_peers(const Graph& graph) const {
  std::set<PortRef> ends;
  for (const NodeIndex index : in(graph)) {
    const Node& node = graph.node(index);
    for (unsigned number = 1; number <= node.port_count(); ++number) {
      const PortRef port{index, static_cast<PortNumber>(number)};
      if (node.is_switch() || node.is_linked(port.port)) ends.insert({port, graph.port(port).peer.value_or(port)});
    }
  }
  return {ends.begin(), ends.end()};
}

void NodeChoice::drop_other_failures(Topology& topology, bool may_be_hidden) const {
  const Graph& graph = topology.graph;
  std::erase_if(topology.failures, [&](const Failure& failure) {
    if (failure.behind && takes(graph.node(failure.behind->node))) return false;
    if (!failure.node) return failure.behind && !may_be_hidden;
    const Node& node = graph.node(*failure.node);
    // Behind a port of a switch that was not read, any node may be.
    return !takes(node) && !(may_be_hidden && (node.is_switch() || node.description_unread));
  });
}

}  // namespace ibx
