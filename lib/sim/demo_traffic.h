#pragma once

#include "sim/fabric.h"

namespace ibx::sim {

// Gives the demonstration fabric a day of uneven traffic, which goes on. The link from leaf4 to storage01 is
// congested, and the cable at leaf1 port 10 is bad: symbol errors keep rising there.
void add_demo_traffic(Fabric& fabric);

}  // namespace ibx::sim
