#pragma once

#include "model/snapshot.h"
#include "sa/client.h"

namespace ibx {

// Reads the forwarding tables of all switches side by side: by directed route, or else by LID. The topology must
// outlive the task. `done` runs once, from the event loop.
std::unique_ptr<Task> start_reading_tables(Engine& engine, const Topology& topology, TableParts parts,
                                           std::function<void(Tables)> done, const SaSettings& sa = {});

}  // namespace ibx
