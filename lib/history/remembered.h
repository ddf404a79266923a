// The fabric as it has been: a snapshot simply lacks what has died.
#pragma once

#include "model/snapshot.h"

namespace ibx::history {

// `now`, with what `before` has and it has lost: nodes, links, a link's better rate, and subnet managers. What has
// been moved or replaced is not lost. The nodes of `now` keep their places, and the counters are those of `before`.
// If `is_kept` is given, better rates are forgotten, and so is each lost link for neither of whose ends it holds.
using KeepsLink = std::function<bool(const Graph& before, PortRef end)>;
Snapshot with_losses(const Snapshot& now, const Snapshot& before, const KeepsLink& is_kept = {});

// The managers of `now`, whose nodes have the same places in `remembered`, and those that are gone.
Managers with_lost_managers(const Snapshot& now, const Graph& remembered, const Snapshot& before);

// Equal for the same nodes, names, links, rates and managers, in whatever order.
uint64_t digest_of(const Snapshot& remembered);
uint64_t digest_of(const Graph& graph, const Managers& managers);

}  // namespace ibx::history
