#include "sim/routing.h"

namespace ibx::sim {

std::optional<PortRef> Routing::active_peer(PortRef port) const {
  const Port& end = graph_.port(port);
  return end.info && end.info->get(PortInfo::state) == PortState::active ? end.peer : std::nullopt;
}

const Routing::Tree& Routing::tree(PortRef from) const {
  if (const auto known = trees_.find(from); known != trees_.end()) return known->second;
  constexpr size_t most_trees = 256;
  if (trees_.size() == most_trees) trees_.clear();

  Tree& entries = trees_[from] = Tree(graph_.size());
  std::vector<NodeIndex> reached;
  const auto leave_by = [&](PortRef port) {
    const auto peer = active_peer(port);
    if (!peer || peer->node == from.node || entries[peer->node] != 0 || !graph_.node(peer->node).is_switch()) return;
    entries[peer->node] = peer->port;
    reached.push_back(peer->node);
  };
  from.port == 0 ? reached.push_back(from.node) : leave_by(from);
  for (size_t next = 0; next < reached.size();) {  // it grows meanwhile
    const NodeIndex node = reached[next++];
    const size_t ports = graph_.node(node).ports.size();
    for (size_t port = 1; port < ports; ++port) leave_by({node, static_cast<PortNumber>(port)});
  }
  return entries;
}

std::optional<PortRef> Routing::arrival(PortRef from, PortRef to) const {
  if (from == to) return to;
  const Tree& entries = tree(from);
  if (to.port == 0) return entries[to.node] != 0 ? std::optional(PortRef{to.node, entries[to.node]}) : std::nullopt;
  const auto last = active_peer(to);
  if (!last) return std::nullopt;
  const bool is_source = from.port == 0 ? last->node == from.node : *last == from;
  return is_source || entries[last->node] != 0 ? std::optional(to) : std::nullopt;
}

std::optional<std::vector<PortRef>> Routing::path(PortRef from, PortRef to) const {
  const auto entry = arrival(from, to);
  if (!entry) return std::nullopt;
  std::vector<PortRef> exits;
  if (from == to) return exits;
  const Tree& entries = tree(from);
  for (auto exit = graph_.port(*entry).peer; exit; exit = graph_.port({exit->node, entries[exit->node]}).peer) {
    exits.push_back(*exit);
    if (exit->node == from.node) break;
  }
  std::reverse(exits.begin(), exits.end());
  return exits;
}

}  // namespace ibx::sim
