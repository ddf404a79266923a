// The only requests that ibx makes of NVIDIA's vendor class. Both are Gets, and all bits but the selector are zero,
// because some bits of a register clear its counters even in a Get.
#pragma once

#include "mad/request.h"
#include "wire/nvidia.h"

namespace ibx::nvidia {

struct Agent {
  Endpoint endpoint;
  Guid node{};  // all ports of a node share its one request in flight
  uint64_t key = 0;
};

// Which instance of a register is meant.
struct Selector {
  uint8_t port = 0;
  bool by_infiniband_number = false;
  uint8_t group = 0, page = 0, tachometer = 0;
  bool in_microwatts = false;
};

Request get_general_info(const Agent& agent);
Request get_register(const Agent& agent, uint16_t register_id, const Selector& selector);

}  // namespace ibx::nvidia
