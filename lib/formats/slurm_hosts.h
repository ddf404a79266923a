#pragma once

#include <span>
#include <string>
#include <vector>

#include "config/node_name_map.h"
#include "model/graph.h"

namespace ibx {

// Under which switch Slurm's tree has each host, which it can have only once.
struct SlurmHosts {
  std::vector<std::vector<std::vector<std::string>>> under;  // by fabric, then by switch's NodeIndex
  std::vector<std::string> warnings;                         // of hosts that are not in it
  std::vector<std::string> notes;                            // of the choices made
};

// `adapters` are names such as mlx5_2, or globs, in order of preference. A host with none of them is placed as all are
// by default: by the adapters of one name that spread the hosts over most leaves. Fails if one fits no adapter.
Result<SlurmHosts> place_slurm_hosts(std::span<const Graph* const> fabrics, const NodeNameMap& names,
                                     std::span<const std::string> adapters);

}  // namespace ibx
