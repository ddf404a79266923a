#include "model/cables.h"

#include <algorithm>

#include "model/chassis.h"
#include "model/tiers.h"

namespace ibx {
namespace {

constexpr uint32_t no_cable = UINT32_MAX;
constexpr uint16_t device_quantum_3 = 0xd2f4;
// On a Quantum-3 the ports above this lead to the management ring, the aggregation node and the router.
constexpr PortNumber last_front_port = 144;

bool is_quantum_3(const Node& node) {
  return node.is_switch() && node.info.get(NodeInfo::device_id) == device_quantum_3;
}

}  // namespace

// The two chips of a Q3200 are separate switches, each of which carries all planes.
bool carries_one_plane(const Node& node) {
  if (!is_quantum_3(node) || node.info.get(NodeInfo::system_guid) == Guid{}) return false;
  const auto name = parse_managed_name(node.description.text());
  return !name || !name->model.starts_with("Q3200");
}

LinkRate rate_of(const Graph& graph, const Cable& cable) {
  LinkRate sum = rate_of(graph, cable.planes.front());
  for (const Link& plane : std::span(cable.planes).subspan(1)) {
    const LinkRate rate = rate_of(graph, plane);
    if (!rate.known() || !sum.known()) return {};
    sum.lanes += rate.lanes;
    sum.speed = std::min(sum.speed, rate.speed);
  }
  return sum;
}

bool is_inside_chassis(const Graph& graph, PortRef port) {
  const Node& node = graph.node(port.node);
  if (is_aggregation_node(node) || (is_quantum_3(node) && port.port > last_front_port)) return true;
  const std::optional<PortRef> peer = graph.port(port).peer;
  if (!peer) return false;
  const Node& far = graph.node(peer->node);
  return is_aggregation_node(far) || (is_quantum_3(far) && peer->port > last_front_port);
}

Guid guid_of_whole(const Node& node) {
  return carries_one_plane(node) ? node.info.get(NodeInfo::system_guid) : node.guid();
}

Cables::Cables(const Graph& graph) : graph_(graph) {
  size_t ports = 0;
  for (const Node& node : graph.nodes()) {
    first_port_.push_back(ports);
    ports += node.ports.size();
  }
  cable_at_.assign(ports, no_cable);
  group_chips();
  for (const Link& link : graph.links()) add(link);
}

void Cables::group_chips() {
  std::unordered_map<Guid, std::vector<NodeIndex>> by_system;
  for (NodeIndex index = 0; index < graph_.size(); ++index) {
    chips_.push_back({index});
    const Node& node = graph_.node(index);
    if (carries_one_plane(node)) by_system[node.info.get(NodeInfo::system_guid)].push_back(index);
  }
  for (auto& [system, chips] : by_system) {
    std::ranges::sort(chips, {}, [this](NodeIndex chip) { return graph_.node(chip).guid(); });
    for (const NodeIndex chip : chips) chips_[chip] = chips;
  }
}

void Cables::add(Link link) {
  const auto rank = [this](PortRef end) {
    return std::tuple(!graph_.node(end.node).is_switch(), first_chip(end.node), end.port);
  };
  if (rank(link.b) < rank(link.a)) std::swap(link.a, link.b);
  auto place = static_cast<uint32_t>(cables_.size());
  for (const PortRef sibling : socket_of(link.b)) {
    const Cable* known = at(sibling);
    if (known == nullptr || first_chip(known->a().node) != first_chip(link.a.node)) continue;
    place = static_cast<uint32_t>(known - cables_.data());
  }
  if (place == cables_.size()) cables_.push_back({.is_internal = is_internal(link.a) || is_internal(link.b)});
  std::vector<Link>& planes = cables_[place].planes;
  planes.push_back(link);
  std::ranges::sort(planes, {},
                    [this](const Link& plane) { return std::pair(graph_.node(plane.a.node).guid(), plane.a.port); });
  for (const PortRef end : {link.a, link.b}) cable_at_[first_port_[end.node] + end.port] = place;
}

size_t Cables::external_count() const {
  return static_cast<size_t>(std::ranges::count(cables_, false, &Cable::is_internal));
}

const Cable* Cables::at(PortRef port) const {
  const uint32_t place = cable_at_[first_port_[port.node] + port.port];
  return place == no_cable ? nullptr : &cables_[place];
}

std::span<const NodeIndex> Cables::chips_of(NodeIndex node) const { return chips_[node]; }

std::vector<PortRef> Cables::socket_of(PortRef port) const {
  std::vector<PortRef> ports;
  for (const NodeIndex chip : chips_of(port.node)) {
    if (port.port > graph_.node(chip).port_count()) continue;
    for (const PortNumber plane : graph_.node(chip).planes(port.port)) ports.push_back({chip, plane});
  }
  return ports;
}

bool Cables::is_inside_a_switch(NodeIndex node) const {
  const Node& own = graph_.node(node);
  const auto leads_inside = [this](const Port& port) { return port.peer && is_internal(*port.peer); };
  return is_aggregation_node(own) || (!own.is_switch() && std::ranges::any_of(own.ports, leads_inside));
}

}  // namespace ibx
