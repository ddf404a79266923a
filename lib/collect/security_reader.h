#pragma once

#include "mad/engine.h"
#include "model/snapshot.h"

namespace ibx {

// Reads the M_Key of each end port, and keeps only whether it is set or shared. The topology must outlive the task.
// `done` runs once, from the event loop.
std::unique_ptr<Task> start_reading_security(Engine& engine, const Topology& topology,
                                             std::function<void(Security)> done);

}  // namespace ibx
