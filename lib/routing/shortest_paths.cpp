#include "routing/shortest_paths.h"

#include <algorithm>

#include "routing/mesh.h"

namespace ibx::routing {

std::vector<PortRef> exits_on_shortest_paths(const Graph& graph, const SwitchPairs& pairs) {
  if (pairs.empty()) return {};
  const Tables none;
  const Mesh mesh(graph, none);
  const auto switch_of = [&mesh](NodeIndex node) {
    const auto found = std::ranges::lower_bound(mesh.switches, node, {}, &Mesh::Switch::node);
    return static_cast<SwitchIndex>(found - mesh.switches.begin());
  };
  Distances distances(mesh);
  std::vector<bool> is_taken(mesh.channels.size());
  for (const auto& [last, firsts] : pairs) {
    const std::vector<uint16_t>& left = distances.from(switch_of(last));
    std::vector<bool> is_passed(mesh.switches.size());
    std::vector<SwitchIndex> pending;
    std::ranges::transform(firsts, back_inserter(pending), switch_of);
    while (!pending.empty()) {
      const SwitchIndex at = pending.back();
      pending.pop_back();
      if (is_passed[at]) continue;
      is_passed[at] = true;
      for (const Channel& way : mesh.channels_of(at)) {
        if (way.leads != Channel::Leads::to_switch || left[way.to] + 1 != left[at]) continue;
        is_taken[mesh.channel_at(at, way.port)] = true;
        pending.push_back(way.to);
      }
    }
  }
  std::vector<PortRef> exits;
  for (ChannelIndex index = 0; index < is_taken.size(); ++index) {
    if (is_taken[index]) exits.push_back(mesh.port_of(index));
  }
  return exits;
}

}  // namespace ibx::routing
