#include "check/baseline_match.h"

#include <algorithm>

#include "model/host_name.h"

namespace ibx::check {
namespace {

bool is_named_adapter(const Baseline::Member& member) {
  return !member.whole.empty() && !member.name.starts_with(member.whole + "/");
}

}  // namespace

BaselineMatch::BaselineMatch(const Baseline& baseline, const Graph& graph, const NodeNameMap& names)
    : baseline_(baseline),
      graph_(graph),
      by_name_(graph, names),
      knows_adapters_(std::ranges::any_of(baseline.members,
                                          [this](const Baseline::Member& member) {
                                            return is_named_adapter(member) && !by_name_.all(member.name).empty();
                                          })),
      nodes_(baseline.members.size()),
      is_member_(graph.size()) {
  std::unordered_map<Guid, NodeIndex> by_port_guid;
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    for (const Port& port : graph.node(index).ports) {
      if (port.guid != Guid{}) by_port_guid.try_emplace(port.guid, index);
    }
  }
  for (const auto& [member, guid] : baseline.port_guids) {
    const auto owner = by_port_guid.find(guid);
    if (owner == by_port_guid.end() || std::ranges::binary_search(nodes_[member], owner->second) ||
        !(baseline.is_listing || graph.node(owner->second).guid_unknown))
      continue;
    std::vector<NodeIndex> nodes = nodes_[member];
    nodes.insert(std::ranges::upper_bound(nodes, owner->second), owner->second);
    assign(member, std::move(nodes));
  }
  for (NodeIndex member = 0; member < nodes_.size(); ++member) {
    if (has(member)) continue;
    const auto& guid = baseline.members[member].guid;
    if (!guid) {
      assign(member, nodes_called(baseline.members[member]));
    } else if (const auto node = graph.find(*guid)) {
      assign(member, {*node});
    } else if (const auto owner = by_port_guid.find(*guid); baseline.is_plan && owner != by_port_guid.end()) {
      assign(member, {owner->second});
    } else {
      // A file that gives a node no GUID at all leaves only its name to go by.
      std::vector<NodeIndex> namesakes = nodes_called(baseline.members[member]);
      std::erase_if(namesakes, [&](NodeIndex index) {
        return !graph.node(index).guid_unknown || graph.node(index).guid() != invented_guid(index);
      });
      assign(member, std::move(namesakes));
    }
  }
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    if (is_stranger(index) && graph.node(index).description_unread) nameless_.insert(index);
  }
  if (std::ranges::all_of(baseline.members, [](const auto& member) { return member.guid.has_value(); }))
    nameless_.clear();
  for (size_t before = 0; !nameless_.empty() && std::exchange(before, nameless_.size()) != nameless_.size();) {
    for (const Baseline::Cable& cable : baseline.cables) {
      place_nameless(cable.a, cable.b);
      place_nameless(cable.b, cable.a);
    }
  }
}

// A node whose name was not read is taken for the one that should be in its place.
void BaselineMatch::place_nameless(PortRef known, PortRef named) {
  if (baseline_.members[named.node].guid) return;
  for (const PortRef port : ports_of(known)) {
    const auto peer = graph_.port(port).peer;
    if (!peer || (named.port != 0 && peer->port != named.port) || nameless_.erase(peer->node) == 0) continue;
    std::vector<NodeIndex> nodes = nodes_[named.node];
    nodes.insert(std::ranges::upper_bound(nodes, peer->node), peer->node);
    assign(named.node, std::move(nodes));
  }
}

void BaselineMatch::assign(NodeIndex member, std::vector<NodeIndex> nodes) {
  for (const NodeIndex node : nodes) is_member_[node] = true;
  nodes_[member] = std::move(nodes);
}

std::vector<NodeIndex> BaselineMatch::nodes_called(const Baseline::Member& member) const {
  std::vector<NodeIndex> nodes = by_name_.all(member.name);
  if (!nodes.empty() || member.whole.empty() || (is_named_adapter(member) && knows_adapters_)) return nodes;
  // A host's "U2" is in no description, nor are names such as "slot 3".
  nodes = by_name_.all(member.whole);
  if (!is_named_adapter(member)) std::erase_if(nodes, [this](NodeIndex node) { return graph_.node(node).is_switch(); });
  return nodes;
}

std::optional<std::string> BaselineMatch::unknown_adapter() const {
  std::set<std::string> hosts;
  for (NodeIndex index = 0; index < nodes_.size() && !knows_adapters_; ++index) {
    const Baseline::Member& member = baseline_.members[index];
    if (!is_named_adapter(member) || !has(index)) continue;
    // A column that says "ConnectX-6" of every adapter was never meant to tell them apart.
    const auto parts = parse_adapter_name(member.name);
    if (!hosts.insert(member.whole).second || (parts && is_adapter_device_name(parts->adapter))) return member.name;
  }
  return std::nullopt;
}

// The one that is cabled as planned, else one that has a cable, else the first.
PortNumber BaselineMatch::port_of_adapter(PortRef adapter, PortRef far) const {
  for (const PortRef port : ports_of(far)) {
    const auto peer = graph_.port(port).peer;
    if (peer && std::ranges::binary_search(nodes_[adapter.node], peer->node)) return peer->port;
  }
  if (!has(adapter.node)) return 1;
  const auto& ports = graph_.node(nodes_[adapter.node].front()).ports;
  const auto cabled = std::ranges::find_if(ports, [](const Port& port) { return port.peer.has_value(); });
  return static_cast<PortNumber>(cabled == ports.end() ? 1 : cabled - ports.begin());
}

std::vector<Baseline::Cable> BaselineMatch::cables() const {
  std::vector<Baseline::Cable> numbered = baseline_.cables;
  for (Baseline::Cable& cable : numbered) {
    if (cable.a.port == 0) cable.a.port = port_of_adapter(cable.a, cable.b);
    if (cable.b.port == 0) cable.b.port = port_of_adapter(cable.b, cable.a);
  }
  return numbered;
}

bool BaselineMatch::adopt_by_place(PortRef known, PortRef absent) {
  if (has(absent.node) || nodes_[known.node].size() != 1) return false;
  for (const PortRef port : ports_of(known)) {
    const auto peer = graph_.port(port).peer;
    if (peer && peer->port == absent.port && is_stranger(peer->node) && !nameless_.contains(peer->node))
      assign(absent.node, {peer->node});
  }
  return has(absent.node);
}

std::vector<NodeIndex> BaselineMatch::adopt_strangers(std::span<const Baseline::Cable> cables) {
  std::vector<NodeIndex> adopted;
  for (const Baseline::Cable& cable : cables) {
    for (const NodeIndex member : {cable.a.node, cable.b.node}) {
      if (has(member)) continue;
      auto namesakes = nodes_called(baseline_.members[member]);
      if (namesakes.size() != 1 || !is_stranger(namesakes.front())) continue;
      assign(member, std::move(namesakes));
      adopted.push_back(member);
    }
  }
  // Each adoption can place the nodes beyond it.
  for (size_t before = SIZE_MAX; std::exchange(before, adopted.size()) != adopted.size();) {
    for (const Baseline::Cable& cable : cables) {
      if (adopt_by_place(cable.a, cable.b)) adopted.push_back(cable.b.node);
      if (adopt_by_place(cable.b, cable.a)) adopted.push_back(cable.a.node);
    }
  }
  return adopted;
}

bool BaselineMatch::is_of_this_fabric() const {
  size_t present = 0;
  for (const std::vector<NodeIndex>& nodes : nodes_) {
    if (nodes.empty()) continue;
    if (graph_.node(nodes.front()).is_switch()) return true;
    ++present;
  }
  return 2 * present > nodes_.size();
}

std::vector<PortRef> BaselineMatch::ports_of(PortRef planned) const {
  std::vector<PortRef> ports;
  for (const NodeIndex node : nodes_[planned.node]) {
    if (planned.port <= graph_.node(node).port_count()) ports.push_back({node, planned.port});
  }
  return ports;
}

std::optional<PortRef> BaselineMatch::find(const Baseline::Cable& cable) const {
  const auto [near, far] = nodes_[cable.a.node].size() <= nodes_[cable.b.node].size() ? std::pair(cable.a, cable.b)
                                                                                      : std::pair(cable.b, cable.a);
  for (const PortRef port : ports_of(near)) {
    const auto peer = graph_.port(port).peer;
    if (peer && peer->port == far.port && std::ranges::binary_search(nodes_[far.node], peer->node)) return port;
  }
  return std::nullopt;
}

}  // namespace ibx::check
