#include "check/evidence/absences.h"

#include <algorithm>

#include "base/share.h"

namespace ibx::check {
namespace {

using Sources = Absences::Sources;

// Ports that are down and have carried traffic, unless something else has told why.
std::vector<PortRef> find_lost_ports(const Sources& sources) {
  const Layout& layout = sources.layout;
  if (!layout.snapshot.counters) return {};
  std::set<PortRef> changed, lost;
  for (const LinkChange& change : sources.changes) {
    changed.insert({layout.first_plane(change.port), layout.first_plane(change.far.ref().value_or(change.port))});
  }
  for (const PortReading& reading : layout.snapshot.counters->down_ports) {
    if (!reading.has_carried_traffic() || layout.cables.is_internal(reading.port)) continue;
    const PortRef port = layout.first_plane(reading.port);
    if (layout.is_blind(port)) continue;
    // A socket with some planes up has a narrow cable.
    if (layout.graph.node(port.node).is_linked(port.port) || changed.contains(port)) continue;
    if (!sources.expected.speaks_of(port) && !sources.expected.is_planned_in_full(port.node)) lost.insert(port);
  }
  return {lost.begin(), lost.end()};
}

class AbsenceFinder {
 public:
  AbsenceFinder(const Sources& sources, Absences& found) : sources_(sources), found_(found) {
    for (const Shortage& shortage : sources.host_peers.shortages) unexplained_.push_back(&shortage);
  }

  void group_silent_ports() {
    std::map<std::pair<std::optional<Guid>, std::optional<std::string>>, PortGroup> named;
    std::vector<PortRef> unnamed;
    for (const auto& [port, far] : sources_.silent_ports) {
      if (far.is_unknown()) {
        unnamed.push_back(port);
        continue;
      }
      PortGroup& group = named[{far.guid, far.name}];
      group.far = far.whole_node();
      group.ports.push_back(port);
      if (!group.tier) group.tier = far.host.empty() ? sources_.roles.tier_behind(port) : 0;
      group.leads = group.tier.value_or(0) == 0 ? PortGroup::Leads::to_a_host : PortGroup::Leads::to_a_switch;
      std::ranges::copy(sources_.expected.hidden_behind(port), back_inserter(group.cuts_off));
    }
    for (auto& [name, group] : named) found_.silent.push_back(std::move(group));
    PortGrouping ports(layout_, sources_.roles, unnamed);
    for (const MissingAdapter& hung : take_adapters(ports, true)) {
      found_.silent.push_back(
          {PortGroup::Leads::to_a_host, {hung.port.value_or(PortRef())}, 0, {}, {end_of(layout_, *hung.shortage)}});
    }
    ports.take_nodes_like_others();
    std::ranges::move(ports.take_rest(), back_inserter(found_.silent));
  }

  void group_lost_ports() {
    PortGrouping ports(layout_, sources_.roles, find_lost_ports(sources_));
    take_trunks(ports);
    found_.adapters = take_adapters(ports, true);
    ports.take_nodes_like_others();
    std::ranges::copy(take_adapters(ports, false), back_inserter(found_.adapters));
    ports.take_cables();
    take_ports_left_by_moves(ports);
    found_.down = ports.take_rest();
    std::erase_if(found_.down, [this](const PortGroup& group) {
      return are_out_of_service(group.ports,
                                group.ports.size() / (group.leads == PortGroup::Leads::to_each_other ? 2 : 1));
    });
  }

  // Where no host on its leaves has the adapter, the leaf of that rail is gone.
  void blame_lost_leaves() {
    std::vector<PortGroup*> leaves;
    for (std::vector<PortGroup>* groups : {&found_.silent, &found_.down}) {
      for (PortGroup& group : *groups) {
        const bool is_known = !sources_.expected.hidden_behind(group.ports.front()).empty();
        if (group.tier == 1U && group.leads != PortGroup::Leads::to_each_other && !is_known) leaves.push_back(&group);
      }
    }
    std::vector<const Shortage*> without_leaf = unexplained_;
    std::erase_if(without_leaf, [](const Shortage* shortage) { return !shortage->leaves.empty(); });
    std::set<const Shortage*> explained;
    for (PortGroup* leaf : leaves) {
      // Hosts on the same leaves have lost the same one, however each has numbered its adapters.
      std::map<std::multiset<NodeIndex>, size_t> fits;
      size_t best = 0;
      for (const Shortage* shortage : without_leaf) {
        size_t& fit = fits[layout_.leaves_of(*shortage->host)];
        fit = std::max(fit, fit_of(*shortage, *leaf));
        best = std::max(best, fit);
      }
      for (const Shortage* shortage : without_leaf) {
        // A host that lacks more rails than there are leaves gone was built that way.
        const bool is_plausible = shortage->is_evident || lacks_few(*shortage, leaves.size());
        if (best != 0 ? !is_most(fits[layout_.leaves_of(*shortage->host)], best) : !is_plausible) continue;
        leaf->cuts_off.push_back(end_of(layout_, *shortage));
        explained.insert(shortage);
      }
    }
    std::erase_if(unexplained_, [&](const Shortage* shortage) { return explained.contains(shortage); });
  }

  void add_evident_shortages() {
    for (const Shortage* shortage : unexplained_) {
      const auto is_blind = [this](NodeIndex leaf) { return blind_.at(leaf); };
      const bool may_be_unseen =
          shortage->may_be_unnamed ||
          (shortage->leaves.empty() ? blind_.anywhere() : std::ranges::any_of(shortage->leaves, is_blind));
      const bool is_listed = sources_.expected.lists(shortage->host->adapters.front().port.node);
      if (shortage->is_evident && !may_be_unseen && !is_listed) found_.adapters.push_back({shortage});
    }
    std::ranges::stable_sort(found_.adapters, {}, &MissingAdapter::shortage);
  }

 private:
  // Someone has disabled an end of each of these cables, and that is all there is to say.
  [[nodiscard]] bool are_out_of_service(std::span<const PortRef> ends, size_t cables) const {
    return static_cast<size_t>(std::ranges::count_if(ends, [this](PortRef end) { return layout_.is_disabled(end); })) >=
           cables;
  }

  [[nodiscard]] std::optional<int> first_port_to(NodeIndex spine, const HostAdapter* adapter) const {
    const std::vector<Port>& ports = layout_.graph.node(spine).ports;
    const auto found = std::ranges::find_if(ports, [&](const Port& port) {
      return adapter != nullptr && port.peer && layout_.cables.first_chip(port.peer->node) == layout_.leaf_of(*adapter);
    });
    return found != ports.end() ? std::optional(static_cast<int>(found - ports.begin())) : std::nullopt;
  }

  // Spines take their leaves in a regular order. So the leaf that a host lacks is as many ports from its other leaves
  // as a peer's is from the peer's. Gives how often that leads to a port of the absent leaf.
  [[nodiscard]] size_t fit_of(const Shortage& shortage, const PortGroup& leaf) const {
    size_t hits = 0;
    for (const PortRef port : leaf.ports) {
      const auto wanted = first_port_to(port.node, shortage.example->find(shortage.adapter));
      for (const HostAdapter& adapter : shortage.host->adapters) {
        const auto own = first_port_to(port.node, &adapter);
        const auto twin = first_port_to(port.node, shortage.example->find(adapter.name));
        if (wanted && own && twin && *own + *wanted - *twin == port.port) ++hits;
      }
    }
    return hits;
  }

  static bool lacks_few(const Shortage& shortage, size_t most) {
    return shortage.usual_adapters - shortage.host->adapters.size() <= most;
  }

  // At the very port that its neighbours suggest, or else at any host's port on their leaves.
  std::vector<MissingAdapter> take_adapters(PortGrouping& ports, bool at_likely_port) {
    std::vector<MissingAdapter> taken;
    std::erase_if(unexplained_, [&](const Shortage* shortage) {
      std::vector<PortRef> candidates(shortage->likely_ports.begin(), shortage->likely_ports.end());
      if (!at_likely_port && shortage->is_evident) {
        for (const NodeIndex leaf : shortage->leaves) {
          std::ranges::copy(ports.ports_facing(leaf, Facing::host), back_inserter(candidates));
        }
      }
      const auto port = std::ranges::find_if(candidates, [&](PortRef one) { return ports.take(one, Facing::host); });
      if (port != candidates.end()) taken.push_back({shortage, *port});
      return port != candidates.end();
    });
    return taken;
  }

  // A cable that is now in a wrong place has left a port behind, and has its own finding.
  void take_ports_left_by_moves(PortGrouping& ports) const {
    const auto take_one = [&ports](NodeIndex node, Facing facing) {
      const std::vector<PortRef> left = ports.ports_facing(node, facing);
      return !left.empty() && ports.take(left.front(), facing);
    };
    for (const ThinTrunk& trunk : found_.trunks) {
      if (trunk.overfull && trunk.lower_ports.empty()) take_one(trunk.upper, Facing::down);
    }
    for (const std::vector<StrayAdapter>& strays : sources_.host_peers.strays) {
      if (strays.size() != 1 || sources_.expected.lists(strays.front().adapter->port.node)) continue;
      for (const PortRef port : strays.front().likely_ports) {
        if (ports.take(port, Facing::host)) break;
      }
    }
  }

  // Both switches of a trunk that lacks a cable have a port that lost one.
  void take_trunks(PortGrouping& ports) {
    const TrunkPeers peers(layout_);
    std::map<std::pair<NodeIndex, NodeIndex>, ThinTrunk> thin;
    for (ThinTrunk& trunk : peers.evidently_thin()) thin[{trunk.lower, trunk.upper}] = std::move(trunk);
    const std::vector<NodeIndex> switches = ports.switches();
    for (const NodeIndex lower : switches) {
      for (const NodeIndex upper : switches) {
        if (layout_.tiers[upper] != layout_.tiers[lower] + 1) continue;
        const std::vector<PortRef> up = ports.ports_facing(lower, Facing::up);
        const std::vector<PortRef> down = ports.ports_facing(upper, Facing::down);
        if (up.empty() || down.empty()) continue;
        const size_t cables = peers.cables_between(lower, upper), likely = peers.likely_cables(lower, upper);
        for (size_t i = 0; i < std::min(up.size(), down.size()) && cables + i < likely; ++i) {
          ThinTrunk& trunk = thin.try_emplace({lower, upper}, ThinTrunk{lower, upper, cables, likely}).first->second;
          ports.take(trunk.lower_ports.emplace_back(up[i]), Facing::up);
          ports.take(trunk.upper_ports.emplace_back(down[i]), Facing::down);
        }
      }
    }
    for (auto& [ends, trunk] : thin) {
      const bool is_listed = sources_.expected.lists(trunk.lower) && sources_.expected.lists(trunk.upper);
      if (trunk.lower_ports.empty() && (is_listed || blind_.between(trunk.lower, trunk.upper))) continue;
      std::vector<PortRef> lost = trunk.lower_ports;
      lost.insert(lost.end(), trunk.upper_ports.begin(), trunk.upper_ports.end());
      if (trunk.peers == 0 && are_out_of_service(lost, trunk.lower_ports.size())) continue;
      found_.trunks.push_back(std::move(trunk));
    }
  }

  const Sources& sources_;
  const Layout& layout_ = sources_.layout;
  const BlindSpots blind_{layout_, sources_.changes};
  Absences& found_;
  std::vector<const Shortage*> unexplained_;
};

}  // namespace

Absences::Absences(const Sources& sources) {
  AbsenceFinder finder(sources, *this);
  finder.group_silent_ports();
  finder.group_lost_ports();
  finder.blame_lost_leaves();
  finder.add_evident_shortages();
}

std::set<PortRef> Absences::ports() const {
  std::set<PortRef> all;
  for (const ThinTrunk& trunk : trunks) {
    all.insert(trunk.lower_ports.begin(), trunk.lower_ports.end());
    all.insert(trunk.upper_ports.begin(), trunk.upper_ports.end());
  }
  for (const MissingAdapter& adapter : adapters) {
    if (adapter.port) all.insert(*adapter.port);
  }
  for (const PortGroup& group : down) all.insert(group.ports.begin(), group.ports.end());
  return all;
}

PlaceEnd end_of(const Layout& layout, const Shortage& shortage) {
  return layout.absent_end({shortage.host->full_name + ' ' + shortage.adapter}, true);
}

}  // namespace ibx::check
