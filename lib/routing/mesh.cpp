#include "routing/mesh.h"

#include <algorithm>

#include <utility>
#include "model/cables.h"
#include "routing/path.h"
#include "routing/private_tables.h"

namespace ibx::routing {
namespace {

Channel::Leads where_port_leads(const Graph& graph, PortRef at) {
  using enum Channel::Leads;
  const Port& port = graph.port(at);
  if (!port.peer) return port.info && port.info->get(PortInfo::state) == PortState::down ? nowhere : unknown;
  if (passes_only_smps(port) || passes_only_smps(graph.port(*port.peer))) return not_active;
  return graph.node(port.peer->node).is_switch() ? to_switch : to_end_port;
}

void add_channels(Mesh& mesh, SwitchIndex index, std::span<const SwitchIndex> switch_of) {
  const NodeIndex node = mesh.switches[index].node;
  mesh.switches[index].first_channel = static_cast<ChannelIndex>(mesh.channels.size());
  mesh.channels.push_back({.leads = Channel::Leads::to_end_port, .from = index, .end = {node, 0}});
  for (unsigned number = 1; number <= mesh.switches[index].port_count; ++number) {
    const PortRef at{node, static_cast<PortNumber>(number)};
    const PortRef far = mesh.graph.port(at).peer.value_or(at);
    mesh.channels.push_back(
        {where_port_leads(mesh.graph, at), at.port, far.port, index, switch_of[far.node], mesh.graph.end_port(far)});
  }
}

// The ports of switches by which an end port's packets come in: one on each plane.
std::vector<PortRef> attachments_of(const Graph& graph, std::span<const Plane> planes, PortRef end) {
  if (graph.node(end.node).is_switch()) return {end};
  std::vector<PortRef> attachments;
  for (const PortNumber number : graph.node(end.node).planes(end.port)) {
    const auto& peer = graph.port({end.node, number}).peer;
    if (!peer || !graph.node(peer->node).is_switch()) continue;
    const auto is_on_same_plane = [&](PortRef other) { return planes[other.node] == planes[peer->node]; };
    if (std::ranges::none_of(attachments, is_on_same_plane)) attachments.push_back(*peer);
  }
  return attachments;
}

bool has_own_lids(const Node& node, PortNumber port, const LidIndex& lids) {
  for (unsigned offset = 0; offset < 1U << node.lmc(port); ++offset) {
    const auto lid = static_cast<Lid>(raw(node.lid(port)) + offset);
    if (!is_unicast(lid) || lids.is_shared(lid)) return false;
  }
  return node.is_addressed(port);
}

void add_terminals(Mesh& mesh, std::span<const SwitchIndex> switch_of, std::span<const Plane> planes) {
  const LidIndex lids(mesh.graph);
  for (const PortRef end : mesh.graph.end_ports()) {
    const Node& node = mesh.graph.node(end.node);
    const bool is_host = !node.is_switch() && !is_inside_chassis(mesh.graph, end);
    const size_t before = mesh.terminals.size();
    for (const PortRef on : attachments_of(mesh.graph, planes, end)) {
      const SwitchIndex at = switch_of[on.node];
      if (mesh.channels[mesh.channel_at(at, on.port)].leads == Channel::Leads::to_end_port &&
          has_own_lids(node, end.port, lids)) {
        ++(is_host ? mesh.switches[at].hosts : mesh.switches[at].others);
        mesh.terminals.push_back({end, node.lid(end.port), 1U << node.lmc(end.port), at, on.port, is_host});
      } else if (is_host && (mesh.left_out.empty() || mesh.left_out.back() != end)) {
        mesh.left_out.push_back(end);
      }
    }
    if (is_host && mesh.terminals.size() != before) ++mesh.host_ports;
  }
  std::ranges::stable_sort(mesh.terminals, {}, &Terminal::lid);
}

}  // namespace

Mesh::Mesh(const Graph& fabric, const Tables& tables) : graph(fabric) {
  const std::vector<Plane> planes = find_planes(graph);
  const bool has_private_tables =
      std::ranges::any_of(tables.switches, may_use_private_tables) && needs_private_tables(graph);
  std::vector<SwitchIndex> switch_of(graph.size());
  for (NodeIndex node = 0; node < graph.size(); ++node) {
    if (!graph.node(node).is_switch()) continue;
    switch_of[node] = static_cast<SwitchIndex>(switches.size());
    const SwitchTables* own = tables.find(node);
    switches.push_back(
        {.node = node,
         .tables = own,
         .port_count = graph.node(node).port_count(),
         .plane = planes[node],
         .may_use_private_tables = has_private_tables && own != nullptr && may_use_private_tables(*own)});
  }
  for (SwitchIndex index = 0; index < switches.size(); ++index) add_channels(*this, index, switch_of);
  for (const Failure& failure : tables.failures) {
    if (failure.kind != Failure::Kind::link_changed || !failure.port || !tables.find(failure.at().node)) continue;
    channels[channel_at(switch_of[failure.at().node], *failure.port)].leads = Channel::Leads::unknown;
  }
  add_terminals(*this, switch_of, planes);
}

std::vector<std::span<const Terminal>> Mesh::end_ports() const {
  std::vector<std::span<const Terminal>> all;
  for (auto first = terminals.begin(); first != terminals.end();) {
    const auto next =
        std::find_if(first, terminals.end(), [&](const Terminal& one) { return one.port != first->port; });
    all.emplace_back(std::exchange(first, next), next);
  }
  return all;
}

std::optional<ChannelIndex> Mesh::exit_for(SwitchIndex index, Lid lid) const {
  const Switch& at = switches[index];
  const bool is_known = at.tables != nullptr && !at.may_use_private_tables;
  const PortNumber port = is_known ? at.tables->unicast.exit_for(lid).value_or(no_route) : no_route;
  return port == no_route || port > at.port_count ? std::nullopt : std::optional(at.first_channel + port);
}

Distances::Distances(const Mesh& mesh) : neighbours_(mesh.switches.size()) {
  for (const Channel& channel : mesh.channels) {
    if (channel.leads == Channel::Leads::to_switch && !mesh.joins_planes(channel))
      neighbours_[channel.from].push_back(channel.to);
  }
}

const std::vector<uint16_t>& Distances::from(SwitchIndex start) {
  if (const auto found = known_.find(start); found != known_.end()) return found->second;
  constexpr size_t most_kept = size_t{32} << 20;
  if (known_.size() * neighbours_.size() > most_kept) known_.clear();

  std::vector<uint16_t>& distances = known_[start];
  distances.assign(neighbours_.size(), out_of_reach);
  distances[start] = 0;
  std::vector<SwitchIndex> reached{start};
  for (size_t next = 0; next < reached.size() && reached.size() < neighbours_.size(); ++next) {
    const SwitchIndex at = reached[next];
    for (const SwitchIndex neighbour : neighbours_[at]) {
      if (distances[neighbour] != out_of_reach) continue;
      distances[neighbour] = static_cast<uint16_t>(distances[at] + 1);
      reached.push_back(neighbour);
    }
  }
  return distances;
}

}  // namespace ibx::routing
