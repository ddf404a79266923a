#pragma once

#include "mad/engine.h"
#include "model/snapshot.h"
#include "sa/client.h"

namespace ibx {

// Asks each subnet manager for its state. Unless there is exactly one master, it waits and asks again, since that is
// also how a handover looks. The topology must outlive the task. `done` runs once, from the event loop.
// For a topology from the SA, it asks the SA about them.
std::unique_ptr<Task> start_reading_managers(Engine& engine, const Topology& topology,
                                             std::function<void(Managers)> done, const SaSettings& sa = {});

}  // namespace ibx
