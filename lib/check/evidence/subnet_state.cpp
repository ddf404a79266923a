#include "check/evidence/subnet_state.h"

#include <algorithm>

namespace ibx::check {

bool has_state(const Port& port) { return port.info && port.info->get(PortInfo::state) != PortState::no_change; }

PortState state_of(const Graph& graph, const Cable& cable) {
  PortState state = PortState::active;
  for (const Link& plane : cable.planes) {
    for (const PortRef end : {plane.a, plane.b}) {
      if (has_state(graph.port(end))) state = std::min(state, graph.port(end).info->get(PortInfo::state));
    }
  }
  return state;
}

std::vector<const Cable*> inactive_cables(const Layout& layout) {
  std::vector<const Cable*> inactive;
  for (const Cable& cable : layout.cables.all()) {
    if (state_of(layout.graph, cable) != PortState::active) inactive.push_back(&cable);
  }
  return inactive;
}

bool lacks_lid(const Graph& graph, PortRef port) {
  const Node& node = graph.node(port.node);
  return node.is_addressed(port.port) && !is_unicast(node.lid(port.port));
}

bool may_hide_master(const Snapshot& snapshot) {
  return snapshot.managers &&
         std::ranges::count(snapshot.topology.failures, Failure::Kind::no_key, &Failure::kind) != 0 &&
         !LidIndex(snapshot.graph()).find(snapshot.managers->sm_lid);
}

bool is_without_master(const Snapshot& snapshot) {
  return !may_hide_master(snapshot) && snapshot.managers &&
         std::ranges::none_of(snapshot.managers->all, &Manager::is_master) &&
         snapshot.topology.source != Source::subnet_administrator;
}

}  // namespace ibx::check
