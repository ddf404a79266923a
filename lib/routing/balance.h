#pragma once

#include "routing/unicast_survey.h"

namespace ibx::routing {

// The links that lead from one tier of switches to another, each direction on its own.
struct TierLoad {
  struct Bar {
    uint64_t least_paths = 0, most_paths = 0;
    size_t links = 0;
  };

  unsigned from_tier = 0, to_tier = 0;
  size_t links = 0;
  uint64_t least_paths = 0, most_paths = 0, all_paths = 0;
  uint32_t least_lids = 0, most_lids = 0;
  PortRef busiest;
  std::vector<PortRef> unused;
  std::vector<Bar> histogram;  // a few; unused links have one of their own
};

// A leaf that crowds onto one uplink what others could carry as well.
struct CrowdedUplink {
  PortRef port;
  uint32_t lids = 0, lids_of_all_uplinks = 0;
  unsigned uplinks = 0;
};

struct Balance {
  std::vector<TierLoad> tiers;
  std::vector<CrowdedUplink> crowded;
};

Balance weigh_balance(const Mesh& mesh, std::span<const ChannelLoad> loads);

}  // namespace ibx::routing
