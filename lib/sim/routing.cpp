#include "sim/routing.h"

#include <algorithm>
#include <tuple>

#include "model/planes.h"

namespace ibx::sim {

const Routing::Tree& Routing::tree(PortRef from) const {
  if (const auto known = trees_.find(from); known != trees_.end()) return known->second;
  constexpr size_t most_trees = 256;
  if (trees_.size() == most_trees) trees_.clear();

  if (planes_.empty()) planes_ = find_planes(graph_);
  Tree& entries = trees_[from] = Tree(graph_.size());
  std::vector<NodeIndex> reached;
  const auto leave_by = [&](PortRef port) {
    const auto peer = active_peer(graph_, port);
    if (!peer || peer->node == from.node || entries[peer->node] != 0 || !graph_.node(peer->node).is_switch()) return;
    if (graph_.node(port.node).is_switch() && planes_[port.node] != planes_[peer->node]) return;
    entries[peer->node] = peer->port;
    reached.push_back(peer->node);
  };
  if (from.port == 0) {
    reached.push_back(from.node);
  } else {
    leave_by(from);
  }
  for (size_t next = 0; next < reached.size();) {  // it grows meanwhile
    const NodeIndex node = reached[next++];
    const size_t ports = graph_.node(node).ports.size();
    for (size_t port = 1; port < ports; ++port) leave_by({node, static_cast<PortNumber>(port)});
  }
  return entries;
}

std::optional<PortRef> Routing::shortest_arrival(PortRef from, PortRef to) const {
  if (from == to) return to;
  const Tree& entries = tree(from);
  if (to.port == 0) return entries[to.node] != 0 ? std::optional(PortRef{to.node, entries[to.node]}) : std::nullopt;
  const auto last = active_peer(graph_, to);
  if (!last) return std::nullopt;
  const bool is_source = from.port == 0 ? last->node == from.node : *last == from;
  return is_source || entries[last->node] != 0 ? std::optional(to) : std::nullopt;
}

std::optional<std::vector<PortRef>> Routing::shortest_path(PortRef from, PortRef to) const {
  const auto entry = shortest_arrival(from, to);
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

// An adapter sends on the first plane on which its packet gets there.
template <typename Way>
auto Routing::on_some_plane(PortRef from, PortRef to, const Way& way) const {
  if (auto found = way(from, to)) return found;
  for (const PortNumber out : graph_.node(from.node).planes(from.port)) {
    for (const PortNumber in : graph_.node(to.node).planes(to.port)) {
      if (auto found = way({from.node, out}, {to.node, in})) return found;
    }
  }
  return decltype(way(from, to))();
}

std::optional<PortRef> Routing::arrival(PortRef from, PortRef to, std::optional<Lid> lid) const {
  return on_some_plane(from, to, [&](PortRef out, PortRef in) { return arrival_on_plane(out, in, lid); });
}

std::optional<PortRef> Routing::arrival_on_plane(PortRef from, PortRef to, std::optional<Lid> lid) const {
  if (!has_tables()) return shortest_arrival(from, to);
  const auto exits = follow_tables(from, to, lid.value_or(graph_.node(to.node).lid(to.port)));
  if (!exits) return std::nullopt;
  return exits->empty() ? to : graph_.port(exits->back()).peer;
}

std::optional<std::vector<PortRef>> Routing::path(PortRef from, PortRef to) const {
  return on_some_plane(from, to, [this](PortRef out, PortRef in) {
    return has_tables() ? follow_tables(out, in, graph_.node(in.node).lid(in.port)) : shortest_path(out, in);
  });
}

std::optional<std::vector<PortRef>> Routing::follow_tables(PortRef from, PortRef to, Lid lid) const {
  std::vector<PortRef> exits;
  for (PortRef at = from; at != to;) {
    const Node& node = graph_.node(at.node);
    if (node.is_switch()) at.port = exit_for(at.node, lid);
    if (at == to) break;
    const bool is_lost = at.port == 0 || at.port == no_route || at.port > node.port_count() ||
                         (!node.is_switch() && !exits.empty()) || std::ranges::count(exits, at) != 0;
    const auto next = is_lost ? std::nullopt : active_peer(graph_, at);
    if (!next) return std::nullopt;
    exits.push_back(at);
    at = *next;
  }
  return exits;
}

const ExitTables& Routing::tables() const {
  if (tables_.empty()) tables_ = balanced_tables(graph_, owners_);
  return tables_;
}

PortNumber Routing::exit_for(NodeIndex node, Lid lid) const {
  if (const auto set = set_exits_.find({node, lid}); set != set_exits_.end()) return set->second;
  const std::vector<PortNumber>& exits = tables()[node];
  return raw(lid) < exits.size() ? exits[raw(lid)] : no_route;
}

// Every adapter has joined IPoIB's group for broadcasts. Its tree is made of the paths from the first to the others,
// on each plane.
const std::map<NodeIndex, PortMask>& Routing::broadcast_tree() const {
  if (!broadcast_tree_.empty()) return broadcast_tree_;
  const std::vector<Plane> planes = find_planes(graph_);
  std::map<Plane, PortRef> firsts;
  for (const PortRef end_port : graph_.end_ports()) {
    std::set<Plane> joined;
    for (const PortNumber number : graph_.node(end_port.node).planes(end_port.port)) {
      const PortRef member{end_port.node, number};
      const std::optional<PortRef> peer = number != 0 ? active_peer(graph_, member) : std::nullopt;
      if (!peer || !joined.insert(planes[peer->node]).second) continue;
      const PortRef first = firsts.try_emplace(planes[peer->node], member).first->second;
      for (const PortRef exit : shortest_path(first, member).value_or(std::vector<PortRef>{})) {
        for (const PortRef end : {exit, graph_.port(exit).peer.value_or(exit)}) broadcast_tree_[end.node].set(end.port);
      }
    }
  }
  return broadcast_tree_;
}

MulticastForwardingBlock Routing::multicast_block(NodeIndex node, MulticastTable::Place place) const {
  using Masks = MulticastForwardingBlock;
  Masks masks;
  const auto put = [&](unsigned entry, const PortMask& ports) {
    masks.put(entry, ((ports >> size_t{place.position} * Masks::ports_per_mask) & PortMask(UINT16_MAX)).to_ulong());
  };
  if (place.block == 0 && broadcast_tree().contains(node)) put(0, broadcast_tree().at(node));
  const unsigned first = Masks::first_mlid + place.block * Masks::entries;
  for (unsigned entry = 0; entry < Masks::entries; ++entry) {
    const auto set = set_masks_.find({node, static_cast<Lid>(first + entry)});
    if (set != set_masks_.end()) put(entry, set->second);
  }
  return masks;
}

void Routing::freeze() {
  std::ignore = tables();
  std::ignore = broadcast_tree();
  is_frozen_ = true;
}

void Routing::forget() {
  trees_.clear();
  planes_.clear();
  if (is_frozen_) return;
  tables_.clear();
  broadcast_tree_.clear();
}

}  // namespace ibx::sim
