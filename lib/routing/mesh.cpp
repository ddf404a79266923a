#include "routing/mesh.h"

#include <algorithm>

#include "model/tiers.h"
#include "routing/path.h"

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

// The port of a switch by which an end port's packets come in.
std::optional<PortRef> attachment_of(const Graph& graph, PortRef end) {
  if (graph.node(end.node).is_switch()) return end;
  for (const PortNumber plane : graph.node(end.node).planes(end.port)) {
    const auto& peer = graph.port({end.node, plane}).peer;
    if (peer && graph.node(peer->node).is_switch()) return peer;
  }
  return std::nullopt;
}

void add_terminals(Mesh& mesh, std::span<const SwitchIndex> switch_of) {
  const LidIndex lids(mesh.graph);
  for (const PortRef end : mesh.graph.end_ports()) {
    const Node& node = mesh.graph.node(end.node);
    const auto on = attachment_of(mesh.graph, end);
    if (!on) continue;
    Terminal terminal{end, node.lid(end.port), 1U << node.lmc(end.port), switch_of[on->node], on->port};
    terminal.is_host = !node.is_switch() && !is_aggregation_node(node);
    bool can_send = node.is_addressed(end.port) &&
                    mesh.channels[mesh.channel_at(terminal.at, on->port)].leads == Channel::Leads::to_end_port;
    for (unsigned offset = 0; offset < terminal.lid_count; ++offset) {
      const auto lid = static_cast<Lid>(raw(terminal.lid) + offset);
      can_send = can_send && is_unicast(lid) && !lids.is_shared(lid);
    }
    if (!can_send) {
      if (terminal.is_host) mesh.left_out.push_back(end);
      continue;
    }
    ++(terminal.is_host ? mesh.switches[terminal.at].hosts : mesh.switches[terminal.at].others);
    mesh.terminals.push_back(terminal);
  }
  std::ranges::sort(mesh.terminals, {}, &Terminal::lid);
}

}  // namespace

Mesh::Mesh(const Graph& fabric, const Tables& tables) : graph(fabric) {
  std::vector<SwitchIndex> switch_of(graph.size());
  for (NodeIndex node = 0; node < graph.size(); ++node) {
    if (!graph.node(node).is_switch()) continue;
    switch_of[node] = static_cast<SwitchIndex>(switches.size());
    switches.push_back({.node = node, .tables = tables.find(node), .port_count = graph.node(node).port_count()});
  }
  for (SwitchIndex index = 0; index < switches.size(); ++index) add_channels(*this, index, switch_of);
  for (const Failure& failure : tables.failures) {
    if (failure.kind != Failure::Kind::link_changed || !failure.port || !tables.find(failure.at().node)) continue;
    channels[channel_at(switch_of[failure.at().node], *failure.port)].leads = Channel::Leads::unknown;
  }
  add_terminals(*this, switch_of);
}

std::optional<ChannelIndex> Mesh::exit_for(SwitchIndex index, Lid lid) const {
  const Switch& at = switches[index];
  const PortNumber port = at.tables != nullptr ? at.tables->unicast.exit_for(lid).value_or(no_route) : no_route;
  return port == no_route || port > at.port_count ? std::nullopt : std::optional(at.first_channel + port);
}

Distances::Distances(const Mesh& mesh) : neighbours_(mesh.switches.size()) {
  for (const Channel& channel : mesh.channels) {
    if (channel.leads == Channel::Leads::to_switch) neighbours_[channel.from].push_back(channel.to);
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
