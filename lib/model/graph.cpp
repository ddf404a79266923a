#include "model/graph.h"

#include <deque>

namespace ibx {

void Port::take_fdr10(const MlnxExtendedPortInfo& vendor) {
  fdr10 = (vendor.get(MlnxExtendedPortInfo::speed_active) & MlnxExtendedPortInfo::fdr10) != 0;
  fdr10_supported = (vendor.get(MlnxExtendedPortInfo::speed_supported) & MlnxExtendedPortInfo::fdr10) != 0;
  fdr10_unread = false;
}

const PortInfo& Node::addressing_info(PortNumber port) const {
  static const PortInfo unread;
  const auto& port_info = ports[is_switch() ? 0 : port].info;
  return port_info ? *port_info : unread;
}

LinkRate Node::rate(PortNumber port) const {
  const Port& own = ports[port];
  if (!own.info) return {};
  LinkRate active = active_rate(*own.info, addressing_info(port), own.fdr10);
  // Without a switch's capabilities, every speed above QDR reads as QDR.
  if ((is_switch() && !ports[0].info) || (own.fdr10_unread && active.speed == Speed::qdr))
    active.speed = Speed::unknown;
  return active;
}

bool Node::may_run_fdr10(PortNumber port) const {
  return may_support_fdr10(info) && ports[port].link_up() &&
         active_rate(*ports[port].info, addressing_info(port), false).speed == Speed::qdr;
}

bool Node::is_linked(PortNumber port) const {
  constexpr PortNumber reserved = 255;
  return port != 0 && port != reserved && (ports[port].peer || ports[port].link_up());
}

PortNumber Node::end_port(PortNumber port) const {
  if (is_switch()) return 0;
  for (PortNumber lower = 1; lower < port && ports[port].guid != Guid{}; ++lower) {
    if (ports[lower].guid == ports[port].guid && is_linked(lower)) return lower;
  }
  return port;
}

std::vector<PortNumber> Node::planes(PortNumber port) const {
  if (is_switch() || ports[port].guid == Guid{}) return {port};
  std::vector<PortNumber> all;
  for (size_t each = 1; each < ports.size(); ++each) {
    const auto number = static_cast<PortNumber>(each);
    if (number == port || (ports[number].guid == ports[port].guid && is_linked(number))) all.push_back(number);
  }
  return all;
}

LinkRate Node::summed_rate(PortNumber port) const {
  LinkRate sum = rate(port);
  for (const PortNumber plane : planes(port)) {
    if (plane == port) continue;
    if (!rate(plane).known() || rate(plane).speed != sum.speed) return {};
    sum.lanes += rate(plane).lanes;
  }
  return sum;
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
  std::vector<NodeIndex> place_of(nodes_.size());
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
  if (nodes_.size() == place_of.size()) {
    for (auto& [guid, index] : by_guid_) index = place_of[index];
  } else {
    by_guid_.clear();
    port_total_ = 0;
    for (NodeIndex index = 0; index < size(); ++index) {
      by_guid_.try_emplace(nodes_[index].guid(), index);
      port_total_ += nodes_[index].port_count();
    }
  }
  if (!nodes_.empty()) origin_.node = place_of[origin_.node];
}

std::optional<NodeIndex> Graph::find(Guid node_guid) const {
  const auto found = by_guid_.find(node_guid);
  return found == by_guid_.end() ? std::nullopt : std::optional(found->second);
}

std::optional<PortRef> Graph::find(Guid node_guid, PortNumber port) const {
  const std::optional<NodeIndex> index = find(node_guid);
  return index && port <= node(*index).port_count() ? std::optional(PortRef{*index, port}) : std::nullopt;
}

LinkRate Graph::rate(PortRef end) const {
  const LinkRate own = node(end.node).rate(end.port);
  const std::optional<PortRef> peer = port(end).peer;
  if (own.known() || !peer) return own;
  const LinkRate far = node(peer->node).rate(peer->port);
  return far.known() || own.lanes == 0 ? far : own;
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

std::vector<PortRef> Graph::end_ports() const {
  std::vector<PortRef> all;
  for (NodeIndex index = 0; index < size(); ++index) {
    const Node& each = nodes_[index];
    if (each.is_switch()) all.push_back({index, 0});
    for (size_t number = 1; !each.is_switch() && number < each.ports.size(); ++number) {
      const PortRef ref{index, static_cast<PortNumber>(number)};
      if ((port(ref).info || port(ref).peer) && end_port(ref) == ref) all.push_back(ref);
    }
  }
  return all;
}

std::optional<Route> Graph::route_to(PortRef end) const {
  if (node(end.node).is_switch()) return node(end.node).route;
  if (end_port(end) == end_port(origin_)) return Route();
  const auto peer = port(end).peer;
  if (!peer || !(node(peer->node).is_switch() || *peer == origin_)) return std::nullopt;
  return node(peer->node).route.then(peer->port);
}

LinkRate rate_of(const Graph& graph, const Link& link) {
  const LinkRate b = graph.rate(link.b);
  return b.speed == Speed::fdr10 ? b : graph.rate(link.a);
}

LidIndex::LidIndex(const Graph& graph) {
  for (const PortRef end : graph.end_ports()) {
    const Node& node = graph.node(end.node);
    if (!is_unicast(node.lid(end.port))) continue;
    const size_t first = raw(node.lid(end.port));
    const size_t past = first + (size_t{1} << node.lmc(end.port));
    if (entries_.size() < past) entries_.resize(past);
    for (Entry& entry : std::span(entries_).subspan(first, past - first)) {
      entry.is_shared = entry.port.has_value();
      if (!entry.port) entry.port = end;
    }
  }
}

bool Graph::has_room_for(PortNumber port_count) const {
  return nodes_.size() < max_nodes && port_total_ + port_count <= max_ports;
}

void walk_breadth_first(const Graph& graph, const std::function<void(const Arrival&)>& visit, bool asks_for_fdr10) {
  // The stock tool has one queue of SMPs. Crossing a link takes three turns in it (the switch's port 0, the port,
  // the node behind it), and one more to ask about FDR10.
  struct Crossing {
    PortRef exit;
    unsigned turns_left;
  };
  if (graph.size() == 0) return;
  std::vector<std::optional<Route>> routes(graph.size());
  std::deque<Crossing> queue;
  const auto arrive = [&](const Arrival& arrival) {
    visit(arrival);
    const Node& node = graph.node(arrival.at.node);
    if (!arrival.first) return;
    routes[arrival.at.node] = arrival.route;
    for (size_t number = 1; number < node.ports.size(); ++number) {
      const PortRef exit{arrival.at.node, static_cast<PortNumber>(number)};
      // A switch is left by every other port; the local adapter only by the port that was opened.
      const bool leaves = node.is_switch() ? exit != arrival.at : exit == arrival.at && !arrival.from;
      if (leaves && graph.port(exit).peer)
        queue.push_back({exit, asks_for_fdr10 && node.may_run_fdr10(exit.port) ? 4U : 3U});
    }
  };
  arrive({std::nullopt, graph.origin(), Route(), true});
  for (; !queue.empty(); queue.pop_front()) {
    const auto [exit, turns_left] = queue.front();
    const PortRef peer = *graph.port(exit).peer;
    if (turns_left > 1) {
      queue.push_back({exit, turns_left - 1});
    } else if (const auto route = routes[exit.node]->then(exit.port)) {
      arrive({exit, peer, *route, !routes[peer.node]});
    }
  }
}

}  // namespace ibx
