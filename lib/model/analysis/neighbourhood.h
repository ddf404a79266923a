#pragma once

#include "model/snapshot.h"

namespace ibx {

// What a walk from `start` would find within `hops` cables, in the order of finding. Like the stock tool, it also
// crosses the first cable beyond that limit. Only failures within that reach are kept.
Topology neighbourhood_of(const Topology& whole, PortRef start, unsigned hops);

// The port by which a directed route enters its last node; none if it leads nowhere in this graph.
std::optional<PortRef> end_of_route(const Graph& graph, const Route& route);

}  // namespace ibx
