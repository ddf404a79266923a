#pragma once

#include "model/snapshot.h"

namespace ibx {

// What a walk from `start` would find if it stopped after so many cables, in the order in which it would find it.
// Like the stock tool's, it goes on over just one cable more. Only failures within that reach are kept.
Topology neighbourhood_of(const Topology& whole, PortRef start, unsigned hops);

// The port by which a directed route enters its last node; none if it leads nowhere in this graph.
std::optional<PortRef> end_of_route(const Graph& graph, const Route& route);

}  // namespace ibx
