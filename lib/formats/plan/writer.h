#pragma once

#include <span>

#include "base/output.h"
#include "config/node_name_map.h"
#include "model/snapshot.h"

namespace ibx {

// The cables of these fabrics, as one CSV plan that they agree with. A node goes by its name, so that the plan
// outlives a repair, and by its GUID where the name would not find it alone.
void write_cabling_plan(Output& out, std::span<const Snapshot> fabrics, const NodeNameMap& names);

}  // namespace ibx
