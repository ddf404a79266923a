// Every link that adaptive routing may choose in a tree: those of all paths with the fewest hops.
#pragma once

#include "model/forwarding.h"

namespace ibx::routing {

// By the switch at which paths end: the switches at which they begin.
using SwitchPairs = std::map<NodeIndex, std::set<NodeIndex>>;

// The ports by which those paths leave a switch, in order.
std::vector<PortRef> exits_on_shortest_paths(const Graph& graph, const SwitchPairs& pairs);

}  // namespace ibx::routing
