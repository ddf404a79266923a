#pragma once

#include "model/failure.h"

namespace ibx {

// The multicast group that a port must join to use IPoIB in a partition.
struct BroadcastGroup {
  uint16_t partition = 0;
  uint8_t mtu = 0;   // a code, as in PortInfo
  uint8_t rate = 0;  // a code, as in the SA's records
};

// Those of the local port's partitions, since the SA tells of no others.
struct BroadcastGroups {
  std::vector<BroadcastGroup> all;  // in order of partition
  std::vector<Failure> failures;    // at most one, of kind `not_run`
};

}  // namespace ibx
