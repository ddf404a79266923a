#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/output.h"
#include "config/node_name_map.h"
#include "model/graph.h"
#include "model/host_list.h"

namespace ibx {

// Slurm's topology.conf for the tree plugin. A host is named by the first word of its adapters' names, and is listed
// once: in the first fabric that has it, under the switch of the adapter whose name sorts first.
// Gives a warning for each fabric in which adapters name no host.
std::vector<std::string> write_slurm_topology(Output& out, std::span<const Graph* const> fabrics,
                                              const NodeNameMap& names);

}  // namespace ibx
