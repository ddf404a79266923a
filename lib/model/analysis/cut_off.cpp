#include "model/analysis/cut_off.h"

#include <algorithm>
#include <numeric>
#include <set>

namespace ibx {

Components::Components(const Graph& graph, const Loss& loss) : graph_(graph) {
  Id places = 0;
  for (const Node& node : graph.nodes()) {
    first_place_.push_back(places);
    places += node.is_switch() ? 1 : static_cast<Id>(node.ports.size());
  }
  group_.resize(places);
  std::iota(group_.begin(), group_.end(), 0);

  const std::set<PortRef> lost_links(loss.links.begin(), loss.links.end());
  std::vector<bool> lost_nodes(graph.size());
  for (const NodeIndex node : loss.nodes) lost_nodes[node] = true;
  const auto is_lost = [&](PortRef end) { return lost_nodes[end.node] || lost_links.contains(end); };
  for (const Link& link : graph.links()) {
    if (is_lost(link.a) || is_lost(link.b)) continue;
    const Id joined = root_of(place_of(link.a));
    group_[root_of(place_of(link.b))] = joined;
  }
  for (Id place = 0; place < places; ++place) group_[place] = root_of(place);
  sizes_.resize(places);
  for (const PortRef end : graph.end_ports()) ++sizes_[of(end)];
}

Components::Id Components::place_of(PortRef port) const { return first_place_[port.node] + graph_.end_port(port).port; }

Components::Id Components::root_of(Id place) {
  while (group_[place] != place) {
    group_[place] = group_[group_[place]];
    place = group_[place];
  }
  return place;
}

std::vector<PortRef> cut_off_by(const Graph& graph, const Loss& loss) {
  const Components before(graph), after(graph, loss);
  const std::set<NodeIndex> lost_nodes(loss.nodes.begin(), loss.nodes.end());
  const auto weight = [&](Components::Id group) {
    return std::pair(after.end_ports_in(group), group == after.of(graph.origin()));
  };
  std::vector<PortRef> ends = graph.end_ports();
  std::unordered_map<Components::Id, Components::Id> largest;  // by the group that it was part of
  for (const PortRef end : ends) {
    if (lost_nodes.contains(end.node)) continue;
    Components::Id& best = largest.try_emplace(before.of(end), after.of(end)).first->second;
    if (weight(after.of(end)) > weight(best)) best = after.of(end);
  }
  std::erase_if(ends, [&](PortRef end) {
    if (lost_nodes.contains(end.node)) return false;
    // A port that is left all alone reaches nobody, even if no larger group is left.
    const bool is_left_alone = after.end_ports_in(after.of(end)) == 1 && before.end_ports_in(before.of(end)) > 1;
    return !is_left_alone && largest.at(before.of(end)) == after.of(end);
  });
  return ends;
}

}  // namespace ibx
