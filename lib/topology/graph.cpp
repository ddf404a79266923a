#include "topology/graph.h"

#include <deque>

namespace ibx {

const PortInfo& Node::addressing_info(PortNumber port) const {
  static const PortInfo unread;
  const auto& port_info = ports[is_switch() ? 0 : port].info;
  return port_info ? *port_info : unread;
}

LinkRate Node::rate(PortNumber port) const {
  const Port& own = ports[port];
  return own.info ? active_rate(*own.info, addressing_info(port), own.fdr10) : LinkRate();
}

NodeIndex Graph::add(const NodeInfo& info) {
  const NodeIndex index = size();
  Node& added = nodes_.emplace_back();
  added.info = info;
  added.ports.resize(added.port_count() + 1U);
  if (added.is_switch()) {
    for (Port& each : added.ports) each.guid = info.get(NodeInfo::port_guid);
  }
  port_total_ += added.port_count();
  by_guid_.try_emplace(added.guid(), index);
  return index;
}

void Graph::connect(PortRef a, PortRef b) {
  port(a).peer = b;
  port(b).peer = a;
}

void Graph::disconnect(PortRef end) {
  if (const auto peer = port(end).peer) port(*peer).peer.reset();
  port(end).peer.reset();
}

void Graph::reorder(std::span<const NodeIndex> order) {
  std::vector<NodeIndex> place_of(order.size());
  std::vector<Node> reordered;
  reordered.reserve(order.size());
  for (const NodeIndex old_place : order) {
    place_of[old_place] = static_cast<NodeIndex>(reordered.size());
    reordered.push_back(std::move(nodes_[old_place]));
  }
  nodes_ = std::move(reordered);
  for (Node& moved : nodes_) {
    for (Port& each : moved.ports) {
      if (each.peer) each.peer->node = place_of[each.peer->node];
    }
  }
  for (auto& [guid, index] : by_guid_) index = place_of[index];
  if (!nodes_.empty()) origin_.node = place_of[origin_.node];
}

std::optional<NodeIndex> Graph::find(Guid node_guid) const {
  const auto found = by_guid_.find(node_guid);
  return found == by_guid_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<Link> Graph::links() const {
  std::vector<Link> all;
  for (NodeIndex index = 0; index < size(); ++index) {
    for (size_t number = 1; number < nodes_[index].ports.size(); ++number) {
      const PortRef end{index, static_cast<PortNumber>(number)};
      if (const auto peer = port(end).peer; peer && end < *peer) all.push_back({end, *peer});
    }
  }
  return all;
}

bool Graph::has_room_for(PortNumber port_count) const {
  return nodes_.size() < max_nodes && port_total_ + port_count <= max_ports;
}

void walk_breadth_first(const Graph& graph, const std::function<void(const Arrival&)>& visit) {
  if (graph.size() == 0) return;
  std::vector<bool> seen(graph.size());
  std::deque<Arrival> entered{{std::nullopt, graph.origin(), Route(), true}};
  seen[graph.origin().node] = true;
  visit(entered.front());
  for (; !entered.empty(); entered.pop_front()) {
    const Arrival& here = entered.front();
    const Node& node = graph.node(here.at.node);
    for (size_t number = 1; number < node.ports.size(); ++number) {
      const PortRef exit{here.at.node, static_cast<PortNumber>(number)};
      // A switch is left by every other port; the local adapter only by the port that was opened.
      if (node.is_switch() == (exit == here.at)) continue;
      const auto peer = graph.port(exit).peer;
      const auto route = here.route.then(exit.port);
      if (!peer || !route) continue;
      const Arrival next{exit, *peer, *route, !seen[peer->node]};
      seen[peer->node] = true;
      visit(next);
      if (next.first && graph.node(peer->node).is_switch()) entered.push_back(next);
    }
  }
}

}  // namespace ibx
