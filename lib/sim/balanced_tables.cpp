#include "sim/balanced_tables.h"

#include <algorithm>

#include "model/forwarding.h"
#include "model/planes.h"
#include "model/tiers.h"

namespace ibx::sim {
namespace {

struct Trunk {
  NodeIndex to;
  PortNumber port;
};
using Trunks = std::vector<std::vector<Trunk>>;  // by node: its links to switches

struct Destination {
  PortNumber last_exit;
  uint16_t lid;
};

// Without the management rings, which join the planes.
Trunks trunks_of(const Graph& graph) {
  const std::vector<Plane> planes = find_planes(graph);
  Trunks trunks(graph.size());
  for (const auto& [a, b] : graph.links()) {
    if (!graph.node(a.node).is_switch() || !graph.node(b.node).is_switch()) continue;
    if (!active_peer(graph, a) || !active_peer(graph, b) || planes[a.node] != planes[b.node]) continue;
    trunks[a.node].push_back({b.node, a.port});
    trunks[b.node].push_back({a.node, b.port});
  }
  return trunks;
}

// For each switch, how many consecutive hosts get the same uplink: the product of the uplink counts below it. If every
// tier changed uplink with each host, the hosts that reach one upper switch would all leave it by one port.
std::vector<unsigned> strides_of(const Graph& graph, const Trunks& trunks) {
  const std::vector<unsigned> tiers = find_tiers(graph);
  std::vector<unsigned> strides(graph.size(), 1);
  for (unsigned tier = 1, highest = std::ranges::max(tiers); tier < highest; ++tier) {
    for (NodeIndex node = 0; node < graph.size(); ++node) {
      if (tiers[node] != tier) continue;
      const auto leads_up = [&](const Trunk& trunk) { return tiers[trunk.to] > tier; };
      const auto uplinks = static_cast<unsigned>(std::ranges::count_if(trunks[node], leads_up));
      const unsigned stride = std::min<unsigned>(strides[node] * uplinks, raw(last_unicast_lid));
      for (const Trunk& trunk : trunks[node]) {
        if (leads_up(trunk)) strides[trunk.to] = std::max(strides[trunk.to], stride);
      }
    }
  }
  return strides;
}

// By the last switch on the way.
std::vector<std::vector<Destination>> destinations_of(const Graph& graph,
                                                      std::span<const std::optional<PortRef>> owners) {
  std::vector<std::vector<Destination>> destinations(graph.size());
  for (size_t lid = 0; lid < owners.size(); ++lid) {
    const std::optional<PortRef>& owner = owners[lid];
    if (!owner) continue;
    for (const PortNumber plane : graph.node(owner->node).planes(owner->port)) {
      const auto last = plane == 0 ? owner : active_peer(graph, {owner->node, plane});
      if (!last || !graph.node(last->node).is_switch()) continue;
      destinations[last->node].push_back({last->port, static_cast<uint16_t>(lid)});
    }
  }
  return destinations;
}

}  // namespace

std::optional<PortRef> active_peer(const Graph& graph, PortRef port) {
  const Port& end = graph.port(port);
  return end.is_active() ? end.peer : std::nullopt;
}

ExitTables balanced_tables(const Graph& graph, std::span<const std::optional<PortRef>> owners) {
  ExitTables tables(graph.size());
  for (NodeIndex node = 0; node < graph.size(); ++node) {
    if (graph.node(node).is_switch()) tables[node].assign(owners.size(), no_route);
  }
  const Trunks trunks = trunks_of(graph);
  const std::vector<unsigned> strides = strides_of(graph, trunks);
  const auto destinations = destinations_of(graph, owners);

  constexpr unsigned unreached = UINT32_MAX;
  std::vector<unsigned> distances(graph.size(), unreached);
  std::vector<NodeIndex> reached;
  std::array<PortNumber, 256> nearer{};
  unsigned hosts_before = 0;
  for (NodeIndex last = 0; last < graph.size(); ++last) {
    if (destinations[last].empty()) continue;
    for (const NodeIndex node : std::exchange(reached, {last})) distances[node] = unreached;
    distances[last] = 0;
    for (size_t next = 0; next < reached.size();) {  // it grows meanwhile
      const NodeIndex node = reached[next++];
      unsigned choices = 0;
      for (const Trunk& trunk : trunks[node]) {
        if (distances[trunk.to] < distances[node]) nearer[choices++] = trunk.port;
        if (distances[trunk.to] != unreached) continue;
        distances[trunk.to] = distances[node] + 1;
        reached.push_back(trunk.to);
      }
      unsigned host = hosts_before;
      for (const auto& [last_exit, lid] : destinations[last]) {
        const unsigned turn = last_exit == 0 ? last : host++ / strides[node];
        tables[node][lid] = choices == 0 ? last_exit : nearer[turn % choices];
      }
    }
    for (const Destination& destination : destinations[last]) hosts_before += destination.last_exit != 0 ? 1 : 0;
  }
  return tables;
}

}  // namespace ibx::sim
