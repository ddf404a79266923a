#pragma once

#include <span>

#include "base/output.h"
#include "config/node_name_map.h"
#include "formats/slurm/slurm_hosts.h"
#include "model/graph.h"

namespace ibx {

// Slurm's topology.conf for the tree plugin.
void write_slurm_topology(Output& out, std::span<const Graph* const> fabrics, const SlurmHosts& hosts,
                          const NodeNameMap& names);

}  // namespace ibx
