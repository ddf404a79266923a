// With XDR a fabric is several planes, which share their cables and are routed apart.
#pragma once

#include <vector>

#include "model/graph.h"

namespace ibx {

// Counted from 1, as an adapter numbers its ports.
using Plane = uint8_t;
inline constexpr Plane no_plane = 0;

// By node: the plane that a switch chip carries. It is `no_plane` for other nodes, and for all nodes of a fabric in
// which cables join the planes, as those to a switch with all planes on one chip do.
std::vector<Plane> find_planes(const Graph& graph);
bool has_adapters_with_planes(const Graph& graph);

// That of the switch which has this port, or to which it leads. `planes` is from find_planes().
Plane plane_at(const Graph& graph, std::span<const Plane> planes, PortRef port);
// The ports by which an end port sends to another: one for each plane that both are on. Just `from` if there is none.
std::vector<PortRef> ports_towards(const Graph& graph, std::span<const Plane> planes, PortRef from,
                                   std::optional<PortRef> to);

}  // namespace ibx
