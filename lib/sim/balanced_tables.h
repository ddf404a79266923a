#pragma once

#include "model/graph.h"

namespace ibx::sim {

// By node, then by LID: the port by which a switch sends. Other nodes have no entries.
using ExitTables = std::vector<std::vector<PortNumber>>;

// The far end, while this port is Active.
std::optional<PortRef> active_peer(const Graph& graph, PortRef port);

// Shortest routes to the owner of each LID. On a whole fat tree, the links of one tier carry equally many paths.
ExitTables balanced_tables(const Graph& graph, std::span<const std::optional<PortRef>> owners);

}  // namespace ibx::sim
