#include "check/evidence/layout.h"

#include "model/naming/host_name.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

LinkEnd with_real_lid(LinkEnd end) {
  if (!is_unicast(end.lid.value_or(Lid{}))) end.lid.reset();
  return end;
}

}  // namespace

Layout::Layout(const Snapshot& taken, const NodeNameMap& name_map)
    : snapshot(taken), names(name_map), tiers(find_tiers(graph)) {}

PlaceEnd Layout::end_at(PortRef port) const {
  // "localhost" names no host that could be drained.
  const Host* host = hosts.of(port.node);
  return {with_real_lid(link_ends.at(port)), port.node, host != nullptr && !host->is_localhost() ? host->name : ""};
}

PlaceEnd Layout::end_in(const Graph& other, PortRef port) const {
  const Node& node = other.node(port.node);
  PlaceEnd end = absent_end(with_real_lid(LinkEnd::at(other, port, names)), is_host_adapter(node));
  if (const auto here = same_port(other, port, graph)) end.index = here->node;
  return end;
}

PlaceEnd Layout::end_of(const Manager& manager) const {
  if (manager.port) return end_at(*manager.port);
  return {{.guid = manager.info ? std::optional(manager.info->get(SmInfo::guid)) : std::nullopt,
           .lid = snapshot.managers ? std::optional(snapshot.managers->sm_lid) : std::nullopt}};
}

PlaceEnd Layout::absent_end(LinkEnd end, bool is_adapter) const {
  const auto adapter = is_adapter && end.name ? parse_adapter_name(*end.name) : std::nullopt;
  return {link_ends.marked(std::move(end)), std::nullopt, adapter ? adapter->host : ""};
}

PortRef Layout::first_plane(PortRef port) const {
  if (port.port == 0) return port;
  for (const PortRef plane : cables.socket_of(port)) {
    const Cable* cable = cables.at(plane);
    if (cable == nullptr) continue;
    const bool is_a = std::ranges::find(cable->planes, plane, &Link::a) != cable->planes.end();
    return is_a ? cable->a() : cable->b();
  }
  const NodeIndex chip = cables.first_chip(port.node);
  return port.port <= graph.node(chip).port_count() ? PortRef{chip, port.port} : port;
}

PortRef Layout::leading_end(PortRef port) const {
  const Cable* cable = cables.at(port);
  if (cable == nullptr) return port;
  const auto rank = [this](PortRef end) { return std::tuple(!is_switch(end.node), tiers[end.node], end); };
  return std::ranges::min(cable->a(), cable->b(), {}, rank);
}

bool Layout::is_blind(PortRef port) const {
  const Port& end = graph.port(port);
  return !end.peer && (end.link_up() || (!end.info && is_switch(port.node)));
}

std::multiset<NodeIndex> Layout::leaves_of(const Host& host) const {
  std::multiset<NodeIndex> leaves;
  for (const HostAdapter& adapter : host.adapters) leaves.insert(leaf_of(adapter));
  return leaves;
}

}  // namespace ibx::check
