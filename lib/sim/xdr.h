#pragma once

#include "sim/builder.h"

namespace ibx::sim {

// Four planes. `leaf1` to `leaf4` have two cables to each of `spine1` and `spine2`; each is a Q3400 of four chips in a
// management ring, and `leaf1` has a router. `gpu01` to `gpu08` have two rails: mlx5_0 on an odd leaf, mlx5_1 on the
// next.
Graph xdr_graph();

}  // namespace ibx::sim
