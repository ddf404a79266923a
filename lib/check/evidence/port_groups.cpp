#include "check/evidence/port_groups.h"

#include <algorithm>
#include <set>

#include "model/tiers.h"

namespace ibx::check {
namespace {

using Leads = PortGroup::Leads;

// Some neighbours may have restarted since, and so have forgotten their traffic.
constexpr Share share_of_neighbours_that_must_fit{3, 4};

size_t count_switches(std::span<const PortRef> ports) {
  std::set<NodeIndex> switches;
  for (const PortRef port : ports) switches.insert(port.node);
  return switches.size();
}

}  // namespace

PortGrouping::PortGrouping(const Layout& layout, const PortRoles& roles, std::span<const PortRef> ports)
    : layout_(layout), roles_(roles) {
  for (const PortRef port : ports) left_[port.node][port.port] = roles.of(port);
}

std::vector<NodeIndex> PortGrouping::switches() const {
  std::vector<NodeIndex> nodes;
  for (const auto& [node, ports] : left_) nodes.push_back(node);
  return nodes;
}

std::vector<PortRef> PortGrouping::ports_facing(NodeIndex node, Facing facing) const {
  std::vector<PortRef> sure, perhaps;
  const auto at_node = left_.find(node);
  if (at_node == left_.end()) return {};
  for (const auto& [port, role] : at_node->second) {
    if (role == facing) {
      sure.push_back({node, port});
    } else if (role == Facing::unknown) {
      perhaps.push_back({node, port});
    }
  }
  // Hosts have the lower ports, and uplinks the higher.
  if (facing == Facing::up) std::ranges::reverse(perhaps);
  sure.insert(sure.end(), perhaps.begin(), perhaps.end());
  return sure;
}

bool PortGrouping::take(PortRef port, Facing facing) {
  if (std::ranges::count(ports_facing(port.node, facing), port) == 0) return false;
  left_[port.node].erase(port.port);
  if (left_[port.node].empty()) left_.erase(port.node);
  return true;
}

// The hosts and switches that are cabled to a switch that has ports left.
std::vector<PortGrouping::Example> PortGrouping::examples() const {
  const Graph& graph = layout_.graph;
  std::set<NodeIndex> neighbours;
  for (const auto& [node, ports] : left_) {
    for (const Port& port : graph.node(node).ports) {
      if (!port.peer) continue;
      const Host* host = layout_.hosts.of(port.peer->node);
      neighbours.insert(host != nullptr ? host->adapters.front().port.node : port.peer->node);
    }
  }
  std::set<Example> found;
  for (const NodeIndex neighbour : neighbours) {
    std::vector<PortRef> far_ports;
    if (const Host* host = layout_.hosts.of(neighbour); host != nullptr && !host->is_several()) {
      for (const HostAdapter& adapter : host->adapters) far_ports.push_back(adapter.leaf_port);
    } else if (layout_.is_switch(neighbour)) {
      for (const Port& port : graph.node(neighbour).ports) {
        if (port.peer && !layout_.cables.is_internal(*port.peer)) far_ports.push_back(*port.peer);
      }
    }
    std::erase_if(far_ports, [this](PortRef port) { return !layout_.is_switch(port.node); });
    Example example{layout_.tiers[neighbour]};
    for (const PortRef port : far_ports) {
      auto& [count, facing] = example.cables[layout_.cables.first_chip(port.node)];
      if (count++ == 0) facing = roles_.of(port);
    }
    // One cable shows no shape, and a leaf's single neighbour says nothing either.
    if (example.cables.size() > 1 || (example.tier == 0 && far_ports.size() > 1)) found.insert(std::move(example));
  }
  return {found.begin(), found.end()};
}

size_t PortGrouping::switches_that_fit(const Example& example) const {
  return static_cast<size_t>(std::ranges::count_if(example.cables, [&](const auto& to) {
    const auto [cables, facing] = to.second;
    return ports_facing(to.first, facing).size() >= (example.cables.size() == 1 ? cables : 1);
  }));
}

// A leaf that is cabled like no other can have uplinks where the others have hosts, and so seems to have lost hosts.
// If most leaves of a spine have lost as many uplinks as they have to it, the rest have too.
void PortGrouping::correct_roles(const Example& spine) {
  if (spine.tier != 2) return;
  const auto has_lost_uplinks = [this](const auto& leaf) {
    return ports_facing(leaf.first, Facing::up).size() >= leaf.second.first;
  };
  const auto agreeing = static_cast<size_t>(std::ranges::count_if(spine.cables, has_lost_uplinks));
  if (!is_most(agreeing, spine.cables.size())) return;
  for (const auto& [leaf, to_spine] : spine.cables) {
    const size_t lacking = to_spine.first - std::min(to_spine.first, ports_facing(leaf, Facing::up).size());
    std::vector<PortRef> of_hosts = ports_facing(leaf, Facing::host);
    std::erase_if(of_hosts, [this](PortRef port) { return left_[port.node][port.port] != Facing::host; });
    if (layout_.tiers[leaf] != 1 || of_hosts.size() < lacking) continue;
    // Hosts have the lower ports, and uplinks the higher.
    for (const PortRef port : std::span(of_hosts).last(lacking)) left_[leaf][port.port] = Facing::up;
  }
}

void PortGrouping::take_nodes_like(const Example& example, Share share_that_must_fit) {
  correct_roles(example);
  while (Share{switches_that_fit(example), example.cables.size()} >= share_that_must_fit) {
    PortGroup group{example.tier == 0 ? Leads::to_a_host : Leads::to_a_switch, {}, example.tier};
    for (const auto& [node, to] : example.cables) {
      std::vector<PortRef> ports = ports_facing(node, to.second);
      ports.resize(std::min(ports.size(), to.first));
      for (const PortRef port : ports) take(group.ports.emplace_back(port), to.second);
    }
    std::ranges::sort(group.ports);
    groups_.push_back(std::move(group));
    correct_roles(example);
  }
}

void PortGrouping::take_nodes_like_others() {
  std::vector<Example> candidates = examples();
  // Whole matches go before partial ones, and a spine, which has more neighbours, before a host.
  std::ranges::stable_sort(candidates, std::greater(), [](const Example& one) { return one.cables.size(); });
  for (const Share share : {Share{1, 1}, share_of_neighbours_that_must_fit}) {
    for (const Example& example : candidates) take_nodes_like(example, share);
  }
}

void PortGrouping::take_cables() {
  std::map<unsigned, std::vector<PortRef>> up, down;  // by the lower tier
  for (const auto& [node, ports] : left_) {
    const unsigned tier = layout_.tiers[node];
    std::ranges::copy(ports_facing(node, Facing::up), back_inserter(up[tier]));
    if (tier > 1) std::ranges::copy(ports_facing(node, Facing::down), back_inserter(down[tier - 1]));
  }
  for (const auto& [tier, lower_ends] : up) {
    if (lower_ends.empty() || lower_ends.size() != down[tier].size()) continue;
    PortGroup group{Leads::to_each_other};
    for (const PortRef port : lower_ends) {
      if (take(port, Facing::up)) group.ports.push_back(port);
    }
    for (const PortRef port : down[tier]) {
      if (take(port, Facing::down)) group.ports.push_back(port);
    }
    if (!group.ports.empty()) groups_.push_back(std::move(group));
  }
}

// Where all hosts of a leaf have several adapters, one port alone was no whole host.
PortGroup::Leads PortGrouping::lone_host_port_leads(NodeIndex leaf) const {
  Leads leads = Leads::to_hosts;
  for (const Port& port : layout_.graph.node(leaf).ports) {
    const Host* host = port.peer ? layout_.hosts.of(port.peer->node) : nullptr;
    if (host == nullptr || host->is_several()) continue;
    if (host->adapters.size() == 1) return Leads::to_a_host;
    leads = Leads::elsewhere;
  }
  return leads;
}

// Where each switch of a tier has several neighbours, the ports of a single switch did not lead to a whole one.
bool PortGrouping::can_hang_on_one_switch(unsigned tier) const {
  size_t switches = 0;
  for (NodeIndex node = 0; node < layout_.graph.size(); ++node) {
    if (layout_.tiers[node] != tier) continue;
    if (neighbouring_switches(layout_.graph, node).size() < 2) return true;
    ++switches;
  }
  return switches == 0;
}

// An example may have had fewer neighbours than the absent switch.
void PortGrouping::add_to_switch(PortRef port, unsigned tier, std::map<unsigned, std::vector<PortRef>>& by_tier) {
  const auto known = std::ranges::find_if(
      groups_, [tier](const PortGroup& group) { return group.leads == Leads::to_a_switch && group.tier == tier; });
  std::vector<PortRef>& ports = known != groups_.end() ? known->ports : by_tier[tier];
  ports.push_back(port);
}

std::vector<PortGroup> PortGrouping::take_rest() {
  std::map<unsigned, std::vector<PortRef>> by_tier;
  std::vector<PortRef> to_hosts, unknown;
  for (const auto& [node, ports] : std::exchange(left_, {})) {
    for (const auto& [number, facing] : ports) {
      const PortRef port{node, number};
      const std::optional<unsigned> tier = roles_.tier_behind(port);
      if (!tier) {
        unknown.push_back(port);
      } else if (*tier != 0) {
        add_to_switch(port, *tier, by_tier);
      } else if (const Leads leads = lone_host_port_leads(node); leads != Leads::to_hosts) {
        groups_.push_back({leads, {port}, 0});
      } else {
        to_hosts.push_back(port);
      }
    }
  }
  for (const PortRef port : unknown) {
    const unsigned above = layout_.tiers[port.node] + 1;
    const auto switches = std::ranges::count(unknown, port.port, &PortRef::port);
    // If several switches have lost the port of this number, one spine is likelier than a host at each.
    if (by_tier.contains(above) || std::ranges::count(groups_, above, &PortGroup::tier) != 0 || switches > 2) {
      add_to_switch(port, above, by_tier);
    } else {
      groups_.push_back({Leads::elsewhere, {port}});
    }
  }
  if (!to_hosts.empty()) groups_.push_back({to_hosts.size() == 1 ? Leads::to_a_host : Leads::to_hosts, to_hosts, 0});
  for (auto& [tier, ports] : by_tier) {
    const size_t switches = count_switches(ports);
    const bool is_within_tier = layout_.tiers[ports.front().node] == tier;
    Leads leads = switches > 1 ? Leads::to_a_switch : Leads::elsewhere;
    if (is_within_tier && switches == 2) leads = Leads::to_each_other;
    const bool is_tier_known = leads != Leads::elsewhere || can_hang_on_one_switch(tier);
    groups_.push_back({leads, std::move(ports), is_tier_known ? std::optional(tier) : std::nullopt});
  }
  return std::move(groups_);
}

}  // namespace ibx::check
