#include "check/evidence/port_roles.h"

#include <algorithm>

namespace ibx::check {
namespace {

// Only the commonest are asked, so that a fabric in which each switch is cabled differently costs no more.
constexpr size_t most_patterns = 32;
// Two switches are cabled alike if at most one in so many of the ports that both use has another role.
constexpr size_t ports_for_each_difference = 8;

bool are_cabled_alike(std::span<const Facing> a, std::span<const Facing> b) {
  size_t shared = 0, differing = 0;
  for (size_t port = 0; port < a.size(); ++port) {
    if (a[port] == Facing::unknown || b[port] == Facing::unknown) continue;
    ++shared;
    if (a[port] != b[port]) ++differing;
  }
  return shared != 0 && differing * ports_for_each_difference <= shared;
}

Facing by_nearest_ports(std::span<const Facing> roles, PortNumber port) {
  const auto is_known = [](Facing role) { return role != Facing::unknown; };
  const auto before = std::find_if(roles.rend() - port, roles.rend(), is_known);
  const auto after = std::find_if(roles.begin() + port, roles.end(), is_known);
  if (before != roles.rend() && after != roles.end()) return *before == *after ? *before : Facing::unknown;
  // Beyond the last host of a switch that has no trunk left, its uplinks may have been.
  if (std::ranges::all_of(roles, [](Facing role) { return role <= Facing::host; })) return Facing::unknown;
  return before != roles.rend() ? *before : *after;
}

}  // namespace

PortRoles::PortRoles(const Layout& layout) : layout_(layout) {
  std::map<std::pair<unsigned, Roles>, size_t> counts;
  for (NodeIndex node = 0; node < layout.graph.size(); ++node) {
    if (layout.is_switch(node)) ++counts[{layout.tiers[node], roles_of(node)}];
  }
  for (const auto& [key, switches] : counts)
    patterns_[{key.first, key.second.size()}].push_back({key.second, switches});
  for (auto& [key, patterns] : patterns_) {
    std::ranges::stable_sort(patterns, std::greater(), &Pattern::switches);
    patterns.resize(std::min(patterns.size(), most_patterns));
  }
}

Facing PortRoles::by_link(PortRef port) const {
  const Cable* cable = layout_.cables.at(port);
  const auto peer = layout_.graph.port(port).peer;
  if (cable == nullptr || cable->is_internal || !peer) return Facing::unknown;
  if (!layout_.is_switch(peer->node)) return Facing::host;
  const unsigned own = layout_.tiers[port.node], far = layout_.tiers[peer->node];
  if (own == far) return Facing::level;
  return own < far ? Facing::up : Facing::down;
}

PortRoles::Roles PortRoles::roles_of(NodeIndex node) const {
  Roles roles(layout_.graph.node(node).ports.size());
  for (size_t port = 1; port < roles.size(); ++port) roles[port] = by_link({node, static_cast<PortNumber>(port)});
  return roles;
}

Facing PortRoles::by_like_switches(PortRef port, const Roles& own) const {
  std::map<Facing, size_t> votes;
  for (const Pattern& pattern : patterns_.at({layout_.tiers[port.node], own.size()})) {
    const Facing role = pattern.roles[port.port];
    if (role != Facing::unknown && are_cabled_alike(own, pattern.roles)) votes[role] += pattern.switches;
  }
  if (votes.empty()) return Facing::unknown;
  return std::ranges::max_element(votes, {}, [](const auto& vote) { return vote.second; })->first;
}

Facing PortRoles::of(PortRef port) const {
  if (!layout_.is_switch(port.node)) return Facing::unknown;
  const Roles own = roles_of(port.node);
  if (own[port.port] != Facing::unknown) return own[port.port];
  const Facing voted = by_like_switches(port, own);
  return voted != Facing::unknown ? voted : by_nearest_ports(own, port.port);
}

std::optional<unsigned> PortRoles::tier_behind(PortRef port) const {
  const unsigned own = layout_.tiers[port.node];
  switch (of(port)) {
    case Facing::host:
      return 0;
    case Facing::up:
      return own + 1;
    case Facing::down:
      return own - 1;
    case Facing::level:
      return own;
    case Facing::unknown:
      break;
  }
  return std::nullopt;
}

}  // namespace ibx::check
