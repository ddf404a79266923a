#pragma once

#include "mad/engine.h"
#include "model/snapshot.h"

namespace ibx {

// Reads the P_Key table of each end port: by directed route, or else by LID. The topology must outlive the task.
// `done` runs once, from the event loop.
std::unique_ptr<Task> start_reading_partitions(Engine& engine, const Topology& topology,
                                               std::function<void(Partitions)> done);
// The same for some ports only, which may be any of a switch.
std::unique_ptr<Task> start_reading_partitions_of(Engine& engine, const Topology& topology, std::vector<PortRef> ends,
                                                  std::function<void(Partitions)> done);

}  // namespace ibx
