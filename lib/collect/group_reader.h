#pragma once

#include "model/ipoib.h"
#include "sa/client.h"

namespace ibx {

// Asks the SA for IPoIB's group in each partition of the local port. `done` runs once, from the event loop.
std::unique_ptr<Task> start_reading_groups(Engine& engine, std::function<void(BroadcastGroups)> done);

}  // namespace ibx
