#pragma once

#include <span>
#include <string>
#include <vector>

#include "config/node_name_map.h"
#include "model/graph.h"

namespace ibx {

// The switch under which each host is listed. Slurm's tree can have a host only once, even if it has several adapters.
struct SlurmHosts {
  std::vector<std::vector<std::vector<std::string>>> under;  // by fabric, then by switch's NodeIndex
  std::vector<std::string> warnings;                         // of hosts that are not in it
  std::vector<std::string> notes;                            // of the choices made
};

// `adapters` are names such as mlx5_2, or globs, in order of preference. A host that has none of them is placed by the
// default rule: by the adapter name that spreads the hosts over most leaves. Fails if a name matches no adapter at all.
Result<SlurmHosts> place_slurm_hosts(std::span<const Graph* const> fabrics, const NodeNameMap& names,
                                     std::span<const std::string> adapters);

}  // namespace ibx
