#pragma once

#include "check/fabric_check.h"

namespace ibx::check {

// Cables and switches, by NVIDIA's registers. It does nothing unless the criteria have limits for them.
void check_hardware(FabricCheck& check);

}  // namespace ibx::check
