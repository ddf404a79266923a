#pragma once

#include "sim/builder.h"

namespace ibx::sim {

// The largest whose nodes all get a LID.
inline constexpr unsigned max_fat_tree_radix = 56;

// Three levels of switches with `radix` ports, an even number: radix^3/4 hosts ("node00000 mlx5_0", first in the
// graph) under switches named "leaf0-0", "agg0-0" and "core0-0". Names, cables and GUIDs are those of the test lab.
Graph fat_tree(unsigned radix, Guid first_guid = default_first_guid);

}  // namespace ibx::sim
