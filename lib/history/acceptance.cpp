#include "history/acceptance.h"

#include <algorithm>
#include <map>

namespace ibx::history {
namespace {

// For each member of `b`, the same node among those of `a`: by GUID or, where one of them has none, by name.
std::vector<std::optional<NodeIndex>> counterparts(const AcceptedFabric& a, const AcceptedFabric& b,
                                                   const NodeNameMap& names) {
  const std::vector<Baseline::Member>&of_a = a.cabling.members, &of_b = b.cabling.members;
  std::unordered_map<Guid, NodeIndex> by_guid;
  for (NodeIndex i = 0; i < of_a.size(); ++i) {
    if (of_a[i].guid) by_guid.try_emplace(*of_a[i].guid, i);
  }
  NameIndex index_a, index_b;
  add_members(index_a, a, names);
  add_members(index_b, b, names);
  std::vector<std::optional<NodeIndex>> found(of_b.size());
  for (NodeIndex i = 0; i < of_b.size(); ++i) {
    if (!of_b[i].guid) {
      if (const auto named = index_a.closest(of_b[i].name); named.size() == 1) found[i] = named.front();
    } else if (const auto same = by_guid.find(*of_b[i].guid); same != by_guid.end()) {
      found[i] = same->second;
    }
  }
  for (NodeIndex i = 0; i < of_a.size(); ++i) {
    const auto named = of_a[i].guid ? std::vector<NodeIndex>() : index_b.closest(of_a[i].name);
    if (named.size() == 1 && !found[named.front()]) found[named.front()] = i;
  }
  return found;
}

// A plan does not say which of its members are switches, but their port numbers do.
std::vector<bool> find_switches(const AcceptedFabric& fabric) {
  std::vector<bool> is_switch;
  for (const auto& type : fabric.types) is_switch.push_back(type == NodeType::switch_node);
  const auto note = [&](PortRef end, bool is_labelled) {
    const bool counts_adapters = fabric.cabling.members[end.node].counts_adapters;
    if (!fabric.types[end.node] && !counts_adapters && (is_labelled || end.port > most_adapter_ports)) {
      is_switch[end.node] = true;
    }
  };
  for (const Baseline::Cable& cable : fabric.cabling.cables) {
    for (const PortRef end : {cable.a, cable.b}) note(end, false);
  }
  for (const Baseline::LabelledRow& row : fabric.cabling.labelled_rows) {
    for (const auto& end : row.ends) note(end.at, !end.label.empty());
  }
  return is_switch;
}

// Copies cables and managers from several fabrics, with only the members that they need.
class PartMerger {
 public:
  PartMerger(const AcceptedFabric& before, const AcceptedFabric& offered, const NodeNameMap& names)
      : before_(before), offered_(offered), twins_(counterparts(before, offered, names)) {}

  AcceptedFabric merge(std::set<NodeIndex> chosen) {
    for (NodeIndex member = 0; member < twins_.size(); ++member) {
      if (chosen.contains(old_count_ + member)) chosen.insert(identity(offered_, member));
    }
    merged_.name = before_.cabling.members.empty() ? offered_.name : before_.name;
    // The part comes first, so that it has the last word on a node's name and a port's cable.
    copy(
        offered_, [&](NodeIndex member) { return chosen.contains(identity(offered_, member)); }, true);
    copy(
        before_, [&](NodeIndex member) { return chosen.contains(member); }, false);
    return std::move(merged_);
  }

 private:
  // One number for a node in both fabrics.
  [[nodiscard]] NodeIndex identity(const AcceptedFabric& from, NodeIndex member) const {
    return &from == &before_ ? member : twins_[member].value_or(old_count_ + member);
  }

  PortRef take(const AcceptedFabric& from, PortRef port) {
    const auto [place, is_new] =
        places_.try_emplace(identity(from, port.node), static_cast<NodeIndex>(merged_.types.size()));
    if (is_new) {
      merged_.cabling.members.push_back(from.cabling.members[port.node]);
      merged_.types.push_back(from.types[port.node]);
      merged_.cabling.is_plan |= from.cabling.is_plan;
      merged_.cabling.is_listing |= from.cabling.is_listing;
    } else if (!merged_.types[place->second] && from.types[port.node]) {
      merged_.cabling.members[place->second] = from.cabling.members[port.node];
      merged_.types[place->second] = from.types[port.node];
    }
    return {place->second, port.port};
  }

  template <typename IsChosen>
  void copy(const AcceptedFabric& from, IsChosen is_chosen, bool wants_chosen) {
    // Only a switch's port is known to have one cable: a plan's "gpu01" port 1 may be that of eight adapters.
    const std::vector<bool> is_switch = find_switches(from);
    const auto is_wanted = [&](std::initializer_list<PortRef> ends) {
      if (std::ranges::any_of(ends, is_chosen, &PortRef::node) != wants_chosen) return false;
      bool is_free = true;
      for (const PortRef end : ends) {
        const PortRef port{identity(from, end.node), end.port};
        if (wants_chosen && end.port != 0) taken_.insert(port);
        is_free = is_free && (wants_chosen || !is_switch[end.node] || !taken_.contains(port));
      }
      return is_free;
    };
    Baseline& cabling = merged_.cabling;
    for (const Baseline::Cable& cable : from.cabling.cables) {
      if (is_wanted({cable.a, cable.b}))
        cabling.cables.push_back({take(from, cable.a), take(from, cable.b), cable.rate});
    }
    for (const PortRef port : from.cabling.spare_ports) {
      if (is_wanted({port})) cabling.spare_ports.push_back(take(from, port));
    }
    for (Baseline::LabelledRow row : from.cabling.labelled_rows) {
      if (!is_wanted({row.ends.front().at, row.ends.back().at})) continue;
      for (auto& end : row.ends) end.at = take(from, end.at);
      cabling.labelled_rows.push_back(std::move(row));
    }
    for (AcceptedManager manager : from.managers) {
      // A plan says nothing of managers, so it takes none away.
      const bool is_spoken_of = is_chosen(manager.at.node) && !offered_.cabling.is_plan;
      if (is_spoken_of != wants_chosen || !places_.contains(identity(from, manager.at.node))) continue;
      manager.at = take(from, manager.at);
      merged_.managers.push_back(manager);
    }
    for (const auto& [member, guid] : from.cabling.port_guids) {
      const auto place = places_.find(identity(from, member));
      if (place != places_.end() && port_guids_.insert(guid).second)
        cabling.port_guids.emplace_back(place->second, guid);
    }
  }

  const AcceptedFabric &before_, &offered_;
  const std::vector<std::optional<NodeIndex>> twins_;
  const NodeIndex old_count_ = static_cast<NodeIndex>(before_.types.size());
  AcceptedFabric merged_;
  std::map<NodeIndex, NodeIndex> places_;  // by identity
  std::set<PortRef> taken_;                // by the chosen part
  std::set<Guid> port_guids_;
};

// What one of two fabrics has, under numbers that stand for the same nodes in both.
struct FabricContents {
  std::map<NodeIndex, std::string> nodes;
  std::map<std::pair<PortRef, PortRef>, const Baseline::Cable*> cables;
  std::map<PortRef, const AcceptedManager*> managers;

  FabricContents(const AcceptedFabric& fabric, const std::function<NodeIndex(NodeIndex)>& identity) {
    const auto shared = [&](PortRef port) { return PortRef{identity(port.node), port.port}; };
    for (NodeIndex i = 0; i < fabric.types.size(); ++i) {
      LinkEnd end = accepted_end(fabric, {i, 0});
      end.shares_name = true;  // a replaced adapter differs only in its GUID
      nodes[identity(i)] = to_string(end);
    }
    for (const Baseline::Cable& cable : fabric.cabling.cables) {
      const PortRef a = shared(cable.a), b = shared(cable.b);
      cables[{std::min(a, b), std::max(a, b)}] = &cable;
    }
    for (const AcceptedManager& manager : fabric.managers) managers[shared(manager.at)] = &manager;
  }
};

}  // namespace

void add_members(NameIndex& index, const AcceptedFabric& fabric, const NodeNameMap& names) {
  const std::vector<bool> is_switch = find_switches(fabric);
  for (size_t i = 0; i < is_switch.size(); ++i) {
    const Baseline::Member& member = fabric.cabling.members[i];
    index.add(member.guid.value_or(Guid{}), is_switch[i] ? NodeType::switch_node : NodeType::adapter, member.name,
              names);
  }
}

bool are_one_fabric(const AcceptedFabric& a, const AcceptedFabric& b, const NodeNameMap& names) {
  const std::vector<bool> switches_a = find_switches(a), switches_b = find_switches(b);
  const auto has_none = [](const std::vector<bool>& switches) {
    return std::count(switches.begin(), switches.end(), true) == 0;
  };
  const bool hosts_count = has_none(switches_a) && has_none(switches_b);
  const auto twins = counterparts(a, b, names);
  for (size_t i = 0; i < twins.size(); ++i) {
    if (twins[i] && (hosts_count || switches_a[*twins[i]] || switches_b[i])) return true;
  }
  return false;
}

AcceptedFabric with_part(const AcceptedFabric& before, const AcceptedFabric& offered, const std::set<NodeIndex>& chosen,
                         const NodeNameMap& names) {
  return PartMerger(before, offered, names).merge(chosen);
}

AcceptedFabric joined(const AcceptedFabric& a, const AcceptedFabric& b, const NodeNameMap& names) {
  std::set<NodeIndex> all_of_b;
  for (size_t i = 0; i < b.types.size(); ++i) all_of_b.insert(static_cast<NodeIndex>(a.types.size() + i));
  AcceptedFabric both = with_part(a, b, all_of_b, names);
  both.time = std::max(a.time, b.time);
  return both;
}

LinkEnd accepted_end(const AcceptedFabric& fabric, PortRef port) {
  const Baseline::Member& member = fabric.cabling.members[port.node];
  return {member.name, member.guid, port.port};
}

std::string cable_text(const AcceptedFabric& fabric, const Baseline::Cable& cable) {
  return link_text(accepted_end(fabric, cable.a), accepted_end(fabric, cable.b)) +
         (cable.rate.is_stated() ? " at " + to_string(cable.rate) : "");
}

std::string manager_text(const AcceptedFabric& fabric, const AcceptedManager& manager) {
  return fmt::format("{} ({}, priority {})", to_string(accepted_end(fabric, manager.at)),
                     manager.is_master ? "master" : "standby", manager.priority);
}

std::vector<AcceptedChange> changes_between(const AcceptedFabric& before, const AcceptedFabric& after,
                                            const NodeNameMap& names) {
  using enum AcceptedChange::Sign;
  const auto twins = counterparts(before, after, names);
  const auto old_count = static_cast<NodeIndex>(before.types.size());
  const FabricContents then(before, [](NodeIndex member) { return member; });
  const FabricContents now(after, [&](NodeIndex member) { return twins[member].value_or(old_count + member); });
  std::vector<AcceptedChange> changes;
  for (const auto& [node, text] : then.nodes) {
    if (!now.nodes.contains(node)) changes.push_back({removed, "node", text});
  }
  for (const auto& [node, text] : now.nodes) {
    if (!then.nodes.contains(node)) changes.push_back({added, "node", text});
  }
  const auto has_nodes = [](const FabricContents& in, const auto& ends) {
    return in.nodes.contains(ends.first.node) && in.nodes.contains(ends.second.node);
  };
  for (const auto& [ends, cable] : then.cables) {
    if (!now.cables.contains(ends) && has_nodes(now, ends))
      changes.push_back({removed, "cable", cable_text(before, *cable)});
  }
  for (const auto& [ends, cable] : now.cables) {
    const auto old = then.cables.find(ends);
    if (old == then.cables.end()) {
      if (has_nodes(then, ends)) changes.push_back({added, "cable", cable_text(after, *cable)});
    } else if (const RateFloor& rate = old->second->rate; rate != cable->rate && rate.is_stated()) {
      changes.push_back({changed, "cable", cable_text(after, *cable) + ", was " + to_string(rate)});
    }
  }
  for (const auto& [at, manager] : then.managers) {
    if (!now.managers.contains(at)) changes.push_back({removed, "manager", manager_text(before, *manager)});
  }
  for (const auto& [at, manager] : now.managers) {
    const auto old = then.managers.find(at);
    const bool is_new = old == then.managers.end();
    if (is_new || old->second->priority != manager->priority || old->second->is_master != manager->is_master) {
      changes.push_back({is_new ? added : changed, "manager", manager_text(after, *manager)});
    }
  }
  return changes;
}

}  // namespace ibx::history
