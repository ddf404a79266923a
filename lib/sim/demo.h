#pragma once

#include "sim/fabric.h"

namespace ibx::sim {

// Two spines ("spine1"), four leaves ("leaf1") and 24 hosts ("gpu01 mlx5_0") at 4xHDR, seen from "login01 mlx5_0".
// One link is narrow and one is slow.
Graph demo_graph();

// That graph at work, with a link stuck in Init, a silent host and a fading optical cable.
std::unique_ptr<Fabric> demo_fabric(EventLoop& loop);

}  // namespace ibx::sim
