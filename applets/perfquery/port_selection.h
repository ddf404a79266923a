#pragma once

#include "node/pma_client.h"

namespace ibx::applets::perfquery {

// Which ports of a node were asked for.
struct PortSelection {
  std::vector<PortNumber> ports;  // at least one; all_ports stands for the whole node
  bool summed = false;            // -a
  bool each = false;              // -l
};

// "7", "1,4,8" or "1-10"; a list may hold ranges.
Result<std::vector<PortNumber>> parse_port_list(std::string_view text);

// Refuses port 255 if the agent cannot sum its ports, unless -a lets perfquery sum them itself.
Result<> check_selection(const PmaClient& client, const PortSelection& selection);
Result<PortPlan> plan_selection(PmaClient& client, const PortSelection& selection);

}  // namespace ibx::applets::perfquery
