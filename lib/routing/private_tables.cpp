#include "routing/private_tables.h"

#include <algorithm>

#include "model/analysis/cut_off.h"
#include "model/cables.h"
#include "model/planes.h"
#include "model/tiers.h"

namespace ibx::routing {
namespace {

// With a single way between any two switches there is nothing to choose. Each plane is counted apart.
bool has_one_way_only(const Graph& graph, std::span<const Plane> planes) {
  size_t switches = 0, neighbours = 0;
  std::set<Plane> seen;
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    if (!graph.node(index).is_switch()) continue;
    ++switches;
    neighbours += neighbouring_switches(graph, index).size();
    seen.insert(planes[index]);
  }
  return neighbours / 2 + seen.size() <= switches;
}

// Whether the fabric needs its cables between switches of one tier, as a Dragonfly+ does. A tree with a stray cable of
// that kind stays connected without it.
bool is_held_together_within_tiers(const Graph& graph) {
  const std::vector<unsigned> tiers = find_tiers(graph);
  Loss within_tiers;
  for (const auto& [a, b] : graph.links()) {
    const bool joins_switches = graph.node(a.node).is_switch() && graph.node(b.node).is_switch();
    if (joins_switches && tiers[a.node] == tiers[b.node]) within_tiers.links.push_back(a);
  }
  if (within_tiers.links.empty()) return false;
  const Components rest(graph, within_tiers);
  return std::ranges::any_of(within_tiers.links, [&](PortRef end) {
    return !is_inside_chassis(graph, end) && rest.of(end) != rest.of(graph.port(end).peer.value());
  });
}

}  // namespace

bool needs_private_tables(const Graph& graph) {
  const std::vector<Plane> planes = find_planes(graph);
  const bool has_planes_apart = std::ranges::any_of(planes, [](Plane plane) { return plane != no_plane; });
  if (!has_planes_apart && has_adapters_with_planes(graph)) return true;
  return is_held_together_within_tiers(graph) && !has_one_way_only(graph, planes);
}

}  // namespace ibx::routing
