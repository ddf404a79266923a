#pragma once

#include <functional>
#include <optional>

#include "check/fabric_check.h"

namespace ibx::check {

// How often a port's link went down, ever or in some span of time. None where that is not known.
using DownsAt = std::function<std::optional<uint64_t>(PortRef)>;

// Whether the host on this cable accounts for its downs by rebooting. A reboot takes all of a host's links down, and
// makes its adapters forget what they counted; a bad cable takes one link down, and both its ends count that.
bool are_reboots(const FabricCheck& check, PortRef either_end, const DownsAt& downs_at);

}  // namespace ibx::check
