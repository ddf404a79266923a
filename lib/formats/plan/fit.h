#pragma once

#include <span>

#include "config/node_name_map.h"
#include "model/baseline.h"

namespace ibx {

// Reads the cells of a plan whose meaning depends on the device that they speak of: a port's label, and the number
// of a host's adapter. A row that still cannot be mapped stays among the unread ones. Other baselines are unchanged.
void fit_plan(Baseline& plan, std::span<const Snapshot> fabrics, const NodeNameMap& names);

}  // namespace ibx
