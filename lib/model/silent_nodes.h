#pragma once

#include "model/graph.h"

namespace ibx {

// Puts into `now` what silence hid from its discovery and `before` has: the node at the end of a link that is still
// up, and whatever lay behind it. A switch that ignores SMPs still forwards by LID, so its hosts can still be read.
// Nodes are only appended. Nothing that `now` knows is changed, and a LID that has gone to another port is not kept.
void restore_silent_nodes(Graph& now, const Graph& before);

}  // namespace ibx
