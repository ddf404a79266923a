// A counter's reply does not say whose it is, so a graph whose LIDs are out of date gives readings the wrong name.
#pragma once

#include "mad/engine.h"
#include "model/counter_delta.h"
#include "model/snapshot.h"
#include "sa/client.h"

namespace ibx {

// Asks whether end ports still have the LIDs by which `sweep` asked for them. `deltas` lead to it from `earlier`.
//
// It asks about a port that has newly failed, and about one whose reading does not follow from its last: there is no
// last, a counter fell, an error count rose, or more data passed than the link can carry. So on a healthy fabric it
// asks nothing after the first sweep. With `of_every_port` it asks about all that were read, since another port's
// counts can look like the next reading. For a topology from the SA it sends no SMP, and asks the SA for one table.
//
// `done` runs from the event loop, with a failure for each end port that has moved, in order. Silence is no move.
std::unique_ptr<Task> start_auditing_lids(Engine& engine, const Topology& topology, const CounterSweep& earlier,
                                          const CounterSweep& sweep, std::span<const PortDelta> deltas,
                                          bool of_every_port, std::function<void(std::vector<Failure> moved)> done,
                                          const SaSettings& sa = {});

// The same for every end port that `hardware` was read from: a register's reply names no node either.
std::unique_ptr<Task> start_auditing_lids(Engine& engine, const Topology& topology, const Hardware& hardware,
                                          std::function<void(std::vector<Failure> moved)> done, const SaSettings& sa);

// Removes all readings and failures of the end ports in `moved`, which is sorted, and adds `moved` as failures.
void discard_readings(CounterSweep& sweep, const Graph& graph, std::vector<Failure> moved);
void discard_readings(Hardware& hardware, const Graph& graph, std::vector<Failure> moved);

}  // namespace ibx
