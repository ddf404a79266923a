#pragma once

#include "model/snapshot.h"
#include "sa/client.h"

namespace ibx {

// Reads the forwarding tables of all switches side by side: by directed route, or else by LID. The topology must
// outlive the task. `done` runs once, from the event loop.
std::unique_ptr<Task> start_reading_tables(Engine& engine, const Topology& topology, TableParts parts,
                                           std::function<void(Tables)> done, const SaSettings& sa = {});
// Reads only these blocks, and adds them to `known`. A switch that is new to it is also asked for its top, and whether
// it routes adaptively.
std::unique_ptr<Task> start_adding_table_blocks(Engine& engine, const Topology& topology, TableBlocks blocks,
                                                Tables known, std::function<void(Tables)> done);

}  // namespace ibx
