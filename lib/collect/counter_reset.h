#pragma once

#include "mad/engine.h"
#include "model/snapshot.h"

namespace ibx {

// Zeroes these counters at every port that the snapshot has a reading of, and waits. Gives what failed.
// This changes the fabric: other programs that watch the counters see them fall.
std::vector<Failure> reset_counters(Engine& engine, const Snapshot& snapshot, CounterSet counters);

}  // namespace ibx
