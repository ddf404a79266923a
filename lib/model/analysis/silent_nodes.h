#pragma once

#include "model/graph.h"

namespace ibx {

// Copies from `before` into `now` the nodes that did not answer although their link is up, and the nodes behind them. A
// switch that ignores SMPs still forwards by LID, so its hosts can still be read. Nodes are only appended. Nothing that
// `now` knows is changed, and a LID that has gone to another port is not kept.
void restore_silent_nodes(Graph& now, const Graph& before);

}  // namespace ibx
