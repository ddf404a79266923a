#include "model/planes.h"

#include <algorithm>
#include <bitset>

#include "model/cables.h"

namespace ibx {
namespace {

// The ports of switches that lead to a plane of an adapter, each with that plane.
std::vector<std::pair<PortRef, Plane>> ports_to_planes(const Graph& graph) {
  std::vector<std::pair<PortRef, Plane>> found;
  for (const Node& node : graph.nodes()) {
    if (node.is_switch() || node.port_count() < 2) continue;
    for (size_t number = 1; number < node.ports.size(); ++number) {
      const std::optional<PortRef> peer = node.ports[number].peer;
      if (!peer || !graph.node(peer->node).is_switch()) continue;
      if (node.planes(static_cast<PortNumber>(number)).size() > 1) found.emplace_back(*peer, number);
    }
  }
  return found;
}

// Gives the plane to this chip, and to all that cables join it to.
void spread_plane(const Graph& graph, NodeIndex first, Plane plane, std::vector<Plane>& planes) {
  planes[first] = plane;
  for (std::vector<NodeIndex> reached{first}; !reached.empty();) {
    const Node& node = graph.node(reached.back());
    reached.pop_back();
    for (const Port& port : node.ports) {
      if (!port.peer || planes[port.peer->node] != no_plane || !graph.node(port.peer->node).is_switch()) continue;
      if (is_inside_chassis(graph, *port.peer)) continue;
      planes[port.peer->node] = plane;
      reached.push_back(port.peer->node);
    }
  }
}

}  // namespace

std::vector<Plane> find_planes(const Graph& graph) {
  std::vector<Plane> planes(graph.size(), no_plane);
  const auto labels = ports_to_planes(graph);
  if (labels.empty()) return planes;
  for (const auto& [port, plane] : labels) {
    if (planes[port.node] == no_plane) spread_plane(graph, port.node, plane, planes);
    if (planes[port.node] != plane) return std::vector(graph.size(), no_plane);
  }
  const Cables cables(graph);
  // A chip that no cable joins to an adapter goes by its place in its chassis.
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    const std::span<const NodeIndex> chips = cables.chips_of(index);
    if (planes[index] != no_plane || chips.size() == 1) continue;
    spread_plane(graph, index, static_cast<Plane>(std::ranges::find(chips, index) - chips.begin() + 1), planes);
  }
  return planes;
}

bool has_adapters_with_planes(const Graph& graph) { return !ports_to_planes(graph).empty(); }

Plane plane_at(const Graph& graph, std::span<const Plane> planes, PortRef port) {
  const std::optional<PortRef> peer = graph.port(port).peer;
  return planes[graph.node(port.node).is_switch() || !peer ? port.node : peer->node];
}

std::vector<PortRef> ports_towards(const Graph& graph, std::span<const Plane> planes, PortRef from,
                                   std::optional<PortRef> to) {
  std::bitset<256> wanted;
  if (!to) wanted.set();
  for (const PortNumber number : to ? graph.node(to->node).planes(to->port) : std::vector<PortNumber>()) {
    if (number == 0 || graph.port({to->node, number}).peer) wanted.set(plane_at(graph, planes, {to->node, number}));
  }
  std::vector<PortRef> ports;
  for (const PortNumber number : graph.node(from.node).planes(from.port)) {
    const Plane plane = plane_at(graph, planes, {from.node, number});
    if (plane != no_plane && wanted[plane]) ports.push_back({from.node, number});
    wanted.reset(plane);
  }
  if (ports.empty()) ports.push_back(from);
  return ports;
}

}  // namespace ibx
