#pragma once

#include <cstdint>

namespace ibx {

// How a command's run went. Each applet has its own exit status for each.
enum class RunOutcome : uint8_t { healthy, findings, incomplete, failed };

}  // namespace ibx
