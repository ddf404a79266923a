// NVIDIA's switches can choose among private forwarding tables, by a packet's way in and its lane. The standard table
// then shows routes that no packet need take. How to read the private ones is not published.
#pragma once

#include "model/forwarding.h"

namespace ibx::routing {

// Whether routing this fabric adaptively takes private tables: it is no tree, as a Dragonfly+ or a torus is not, or
// some chip carries several planes.
bool needs_private_tables(const Graph& graph);

// Of a switch in a fabric that needs them.
inline bool may_use_private_tables(const SwitchTables& tables) { return tables.adaptive_routing.value_or(true); }

}  // namespace ibx::routing
