#include "model/baseline.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "model/cables.h"

namespace ibx {

Baseline Baseline::of(const Graph& graph) {
  Baseline baseline;
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    const Node& node = graph.node(index);
    baseline.members.push_back({printable_ascii(node.description.text()),
                                node.guid() == invented_guid(index) ? std::nullopt : std::optional(node.guid())});
  }
  for (const PortRef end : graph.end_ports()) {
    if (const Guid guid = graph.port(end).guid; guid != Guid{}) baseline.port_guids.emplace_back(end.node, guid);
  }
  const Cables cables(graph);
  for (const ibx::Cable& cable : cables.all()) baseline.cables.push_back({cable.a(), cable.b(), rate_of(graph, cable)});
  return baseline;
}

void Baseline::add(const Graph& graph) {
  std::unordered_map<std::optional<Guid>, NodeIndex> known;
  for (NodeIndex index = 0; index < members.size(); ++index) known.try_emplace(members[index].guid, index);
  std::set<PortRef> taken;
  for (const Cable& cable : cables) taken.insert({cable.a, cable.b});

  Baseline more = of(graph);
  std::vector<NodeIndex> place_of;
  for (Member& member : more.members) {
    const auto same = member.guid ? known.find(member.guid) : known.end();
    place_of.push_back(same != known.end() ? same->second : static_cast<NodeIndex>(members.size()));
    if (same == known.end()) members.push_back(std::move(member));
  }
  for (const auto& [member, guid] : more.port_guids) port_guids.emplace_back(place_of[member], guid);
  for (Cable cable : more.cables) {
    cable.a.node = place_of[cable.a.node];
    cable.b.node = place_of[cable.b.node];
    if (!taken.contains(cable.a) && !taken.contains(cable.b)) cables.push_back(cable);
  }
}

size_t shared_switches(const Graph& graph, const Graph& other) {
  const bool has_switch = std::ranges::any_of(graph.nodes(), &Node::is_switch);
  return static_cast<size_t>(std::ranges::count_if(graph.nodes(), [&](const Node& node) {
    return node.is_switch() == has_switch && !node.guid_unknown && other.find(node.guid());
  }));
}

const Snapshot* Baseline::snapshot_of(const Graph& graph) const {
  const Snapshot* best = nullptr;
  size_t most_shared = 0;
  for (const Snapshot& snapshot : snapshots) {
    const size_t shared = shared_switches(graph, snapshot.graph());
    if (shared <= most_shared) continue;
    best = &snapshot;
    most_shared = shared;
  }
  return best;
}

std::string name_key(std::string_view name) {
  std::string key;
  for (const std::string_view word : split_words(name)) key.append(key.empty() ? "" : " ").append(word);
  return to_lower(key);
}

}  // namespace ibx
