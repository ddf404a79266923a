#pragma once

#include "model/graph.h"

namespace ibx::sim {

// Makes a node from a file or a builder into hardware that has just been switched on: every port has a GUID and a
// PortInfo, cabled ports are in Init, and what a topology file does not say has the values of a common device.
// LIDs are left as they are.
void power_on(Graph& graph, NodeIndex index);

}  // namespace ibx::sim
