#include "history/accepted.h"

#include <algorithm>

#include "check/evidence/baseline_match.h"
#include "formats/plan/fit.h"

namespace ibx::history {

AcceptedFabric AcceptedFabric::of(const Snapshot& snapshot) {
  const Graph& graph = snapshot.graph();
  AcceptedFabric accepted{.name = snapshot.via, .cabling = Baseline::of(graph)};
  accepted.cabling.is_listing = snapshot.topology.is_listing();
  for (const Node& node : graph.nodes()) accepted.types.emplace_back(node.type());
  for (const Manager& manager : snapshot.managers ? snapshot.managers->all : std::span<const Manager>()) {
    if (!manager.port || !manager.info) continue;
    accepted.managers.push_back(
        {*manager.port, graph.port(*manager.port).guid, manager.info->get(SmInfo::priority), manager.is_master()});
  }
  return accepted;
}

AcceptedFabric AcceptedFabric::of_plan(Baseline plan, std::string name) {
  AcceptedFabric accepted{.name = std::move(name), .cabling = std::move(plan)};
  accepted.types.resize(accepted.cabling.members.size());
  return accepted;
}

bool AcceptedFabric::describes(const Snapshot& snapshot, const NodeNameMap& names) const {
  const Graph& graph = snapshot.graph();
  // Hosts can be on several fabrics, so they count only where there is no switch.
  const bool has_switch = std::ranges::count(types, NodeType::switch_node) != 0 || cabling.is_plan;
  bool all_have_guids = true;
  for (const Baseline::Member& member : cabling.members) {
    const auto node = member.guid ? graph.find(*member.guid) : std::nullopt;
    if (node && graph.node(*node).is_switch()) return true;
    if (node && !has_switch && std::ranges::none_of(graph.nodes(), &Node::is_switch)) return true;
    all_have_guids = all_have_guids && member.guid;
  }
  if (graph.size() == 0 ||
      (all_have_guids && !cabling.is_plan && !cabling.is_listing && !snapshot.topology.is_listing())) {
    return false;
  }
  const check::Layout layout(snapshot, names);
  return check::BaselineMatch(cabling, layout).is_of_this_fabric();
}

Baseline AcceptedFabric::as_baseline(std::span<const Snapshot> fabrics, const NodeNameMap& names) const {
  Baseline baseline = cabling;
  baseline.accepted_at = time;
  fit_plan(baseline, fabrics, names);
  // The judge looks for the types of nodes, and for the managers, in a baseline's snapshot.
  Snapshot& snapshot = baseline.snapshots.emplace_back(Snapshot{.via = name, .time = time});
  Graph& graph = snapshot.topology.graph;
  for (NodeIndex member = 0; member < types.size(); ++member) {
    const auto& guid = cabling.members[member].guid;
    if (!types[member] || !guid) continue;
    PortNumber ports = 0;
    for (const AcceptedManager& manager : managers)
      ports = std::max(ports, manager.at.node == member ? manager.at.port : ports);
    const NodeIndex node = graph.add(
        NodeInfo().set(NodeInfo::guid, *guid).set(NodeInfo::type, *types[member]).set(NodeInfo::port_count, ports));
    auto& text = graph.node(node).description.bytes;
    const std::string& own_name = cabling.members[member].name;
    std::copy_n(own_name.begin(), std::min(own_name.size(), text.size()), text.begin());
    for (const AcceptedManager& manager : managers) {
      if (manager.at.node != member) continue;
      graph.port({node, manager.at.port}).guid = manager.port_guid;
      const SmInfo info = SmInfo()
                              .set(SmInfo::priority, manager.priority)
                              .set(SmInfo::state, manager.is_master ? SmState::master : SmState::standby);
      if (!snapshot.managers) snapshot.managers.emplace();
      snapshot.managers->all.push_back({PortRef{node, manager.at.port}, info});
    }
  }
  return baseline;
}

}  // namespace ibx::history
