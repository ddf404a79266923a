#include "check/evidence/baseline_match.h"

#include <algorithm>

#include "base/share.h"
#include "model/naming/host_name.h"
#include "model/naming/names.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

bool is_named_adapter(const Baseline::Member& member) {
  return !member.whole.empty() && !member.name.starts_with(member.whole + "/");
}

// A name such as "gpu01", which stands for all of a host's adapters.
bool may_be_several(const Baseline::Member& member) {
  const auto parts = member.guid ? std::nullopt : parse_adapter_name(member.name);
  return parts && parts->adapter.empty();
}

}  // namespace

BaselineMatch::BaselineMatch(const Baseline& baseline, const Layout& layout)
    : baseline_(baseline),
      layout_(layout),
      by_name_(graph_, layout.names),
      knows_adapters_(std::ranges::any_of(baseline.members,
                                          [this](const Baseline::Member& member) {
                                            return is_named_adapter(member) && !by_name_.all(member.name).empty();
                                          })),
      nodes_(baseline.members.size()),
      is_listed_(graph_.size()) {
  match_by_identity();
  if (!std::ranges::all_of(baseline.members, [](const auto& member) { return member.guid.has_value(); })) {
    for (NodeIndex index = 0; index < graph_.size(); ++index) {
      if (is_unlisted(index) && graph_.node(index).description_unread) nameless_.insert(index);
    }
  }
  // Each node that is placed can place those beyond it.
  for (size_t before = 0; !nameless_.empty() && std::exchange(before, nameless_.size()) != nameless_.size();) {
    for (const Baseline::Cable& cable : baseline.cables) {
      place_nameless(cable.a, cable.b);
      place_nameless(cable.b, cable.a);
    }
  }
  for (const Baseline::Cable& cable : baseline.cables) {
    place_factory_named(cable.a, cable.b);
    place_factory_named(cable.b, cable.a);
  }
  is_of_this_fabric_ = has_most_members();
  if (is_of_this_fabric_) find_replacements();
}

void BaselineMatch::match_by_identity() {
  std::unordered_map<Guid, NodeIndex> by_port_guid;
  for (NodeIndex index = 0; index < graph_.size(); ++index) {
    for (const Port& port : graph_.node(index).ports) {
      if (port.guid != Guid{}) by_port_guid.try_emplace(port.guid, index);
    }
  }
  for (const auto& [member, guid] : baseline_.port_guids) {
    const auto owner = by_port_guid.find(guid);
    if (owner != by_port_guid.end() && (baseline_.is_listing || graph_.node(owner->second).guid_unknown)) {
      add(member, owner->second);
    }
  }
  for (NodeIndex member = 0; member < nodes_.size(); ++member) {
    if (has(member)) continue;
    const auto& guid = baseline_.members[member].guid;
    if (const auto node = guid ? graph_.find(*guid) : std::nullopt) {
      add(member, *node);
    } else if (const auto owner = by_port_guid.find(guid.value_or(Guid{}));
               baseline_.is_plan && owner != by_port_guid.end()) {
      add(member, owner->second);
    } else {
      // Where the baseline or the file gives a node no GUID, only its name is left to go by.
      for (const NodeIndex index : nodes_called(baseline_.members[member])) {
        if (!guid || graph_.node(index).guid() == invented_guid(index)) add(member, index);
      }
    }
  }
}

// The nodes at the far end of a planned cable, if they are no members and are cabled by the planned port.
std::vector<NodeIndex> BaselineMatch::unlisted_at(PortRef known, PortRef far) const {
  std::vector<NodeIndex> found;
  for (const PortRef port : ports_of(known)) {
    const auto peer = graph_.port(port).peer;
    if (peer && is_unlisted(peer->node) && (far.port == 0 || is_port(*peer, far.port))) found.push_back(peer->node);
  }
  return found;
}

void BaselineMatch::place_nameless(PortRef known, PortRef named) {
  if (baseline_.members[named.node].guid) return;
  for (const NodeIndex node : unlisted_at(known, named)) {
    if (nameless_.erase(node) != 0) add(named.node, node);
  }
}

void BaselineMatch::place_factory_named(PortRef known, PortRef named) {
  const Baseline::Member& member = baseline_.members[named.node];
  if (member.guid || (has(named.node) && !may_be_several(member))) return;
  for (const NodeIndex node : unlisted_at(known, named)) {
    if (!is_host_adapter(graph_.node(node)) || !is_factory_description(name_of(graph_.node(node), layout_.names))) {
      continue;
    }
    add(named.node, node);
    factory_named_.push_back(node);
  }
}

void BaselineMatch::add(NodeIndex member, NodeIndex node) {
  for (const NodeIndex chip : layout_.cables.chips_of(node)) is_listed_[chip] = true;
  std::vector<NodeIndex>& nodes = nodes_[member];
  if (!is_member(node, member)) nodes.insert(std::ranges::upper_bound(nodes, node), node);
}

bool BaselineMatch::is_member(NodeIndex node, NodeIndex member) const {
  return std::ranges::any_of(layout_.cables.chips_of(node),
                             [&](NodeIndex chip) { return std::ranges::binary_search(nodes_[member], chip); });
}

std::vector<NodeIndex> BaselineMatch::nodes_called(const Baseline::Member& member) const {
  std::vector<NodeIndex> nodes = by_name_.all(member.name);
  if (!nodes.empty() || member.whole.empty() || (is_named_adapter(member) && knows_adapters_)) return nodes;
  // A host's "U2" is in no description, nor are names such as "slot 3".
  nodes = by_name_.all(member.whole);
  if (!is_named_adapter(member)) std::erase_if(nodes, [this](NodeIndex node) { return layout_.is_switch(node); });
  return nodes;
}

std::optional<std::string> BaselineMatch::unknown_adapter() const {
  std::set<std::string> hosts;
  for (NodeIndex index = 0; index < nodes_.size() && !knows_adapters_; ++index) {
    const Baseline::Member& member = baseline_.members[index];
    if (!is_named_adapter(member) || by_name_.all(member.whole).empty()) continue;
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
    if (peer && is_member(peer->node, adapter.node)) return peer->port;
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

void BaselineMatch::replace_by_place(PortRef known, PortRef absent, std::set<NodeIndex>& replaced) {
  const bool wants_more = replaced.contains(absent.node) && may_be_several(baseline_.members[absent.node]);
  if ((has(absent.node) && !wants_more) || nodes_[known.node].size() != 1) return;
  for (const NodeIndex node : unlisted_at(known, absent)) {
    if (nameless_.contains(node)) continue;
    add(absent.node, node);
    replacements_.push_back({absent.node, node});
    replaced.insert(absent.node);
  }
}

void BaselineMatch::find_replacements() {
  for (NodeIndex member = 0; member < nodes_.size(); ++member) {
    const auto namesakes = has(member) ? std::vector<NodeIndex>() : nodes_called(baseline_.members[member]);
    if (namesakes.size() != 1 || !is_unlisted(namesakes.front())) continue;
    add(member, namesakes.front());
    replacements_.push_back({member, namesakes.front()});
  }
  std::set<NodeIndex> replaced;
  for (size_t before = SIZE_MAX; std::exchange(before, replacements_.size()) != replacements_.size();) {
    for (const Baseline::Cable& cable : baseline_.cables) {
      replace_by_place(cable.a, cable.b, replaced);
      replace_by_place(cable.b, cable.a, replaced);
    }
  }
}

// Some hosts are on several fabrics, so a few of them prove nothing. One switch does.
bool BaselineMatch::has_most_members() const {
  size_t present = 0;
  for (const std::vector<NodeIndex>& nodes : nodes_) {
    if (nodes.empty()) continue;
    if (layout_.is_switch(nodes.front())) return true;
    ++present;
  }
  return is_most(present, nodes_.size());
}

std::vector<PortRef> BaselineMatch::ports_of(PortRef planned) const {
  std::vector<PortRef> ports;
  for (const NodeIndex node : nodes_[planned.node]) {
    if (planned.port <= graph_.node(node).port_count()) ports.push_back(layout_.first_plane({node, planned.port}));
  }
  return ports;
}

// An adapter's planes are one port to people, whichever of them are up.
bool BaselineMatch::is_port(PortRef port, PortNumber planned) const {
  return port.port == planned || (!layout_.is_switch(port.node) && graph_.node(port.node).planes(port.port).size() > 1);
}

std::optional<PortRef> BaselineMatch::find(const Baseline::Cable& cable) const {
  for (const auto& [near, far] : {std::pair(cable.a, cable.b), std::pair(cable.b, cable.a)}) {
    for (const PortRef port : ports_of(near)) {
      const auto peer = graph_.port(port).peer;
      if (peer && is_port(*peer, far.port) && is_member(peer->node, far.node)) return port;
    }
  }
  return std::nullopt;
}

}  // namespace ibx::check
