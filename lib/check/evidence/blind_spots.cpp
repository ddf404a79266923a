#include "check/evidence/blind_spots.h"

#include <algorithm>

namespace ibx::check {

BlindSpots::BlindSpots(const Layout& layout, std::span<const LinkChange> changes) : sight_(layout.graph.size()) {
  const Graph& graph = layout.graph;
  const Topology& topology = layout.snapshot.topology;
  anywhere_ = everywhere_ = topology.coverage == Coverage::part;
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    const Node& node = graph.node(index);
    const auto is_blind = [&](const Port& port) {
      return !port.peer && (port.info ? port.link_up() : !topology.is_dump());
    };
    if (node.is_switch() && std::ranges::any_of(std::span(node.ports).subspan(1), is_blind)) mark(index, Sight::blind);
  }
  for (const Failure& failure : topology.failures) {
    if (!failure.behind && !failure.node) anywhere_ = everywhere_ = true;
    if (failure.behind && !graph.port(*failure.behind).peer) mark(failure.behind->node, Sight::blind);
  }
  for (const LinkChange& change : changes) {
    for (const PortRef port : {change.port, change.far.ref().value_or(change.port)}) {
      if (!graph.port(port).peer) mark(port.node, Sight::changing);
    }
  }
}

void BlindSpots::mark(NodeIndex node, Sight sight) {
  sight_[node] = std::max(sight_[node], sight);
  anywhere_ = true;
}

}  // namespace ibx::check
