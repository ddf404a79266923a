#pragma once

#include "check/thresholds.h"
#include "config/node_name_map.h"
#include "model/baseline.h"
#include "model/hardware_limits.h"
#include "model/snapshot.h"

namespace ibx::routing {
struct RouteReport;
}

namespace ibx::check {

// What a fabric is held to.
struct Criteria {
  Thresholds thresholds;
  std::optional<RateFloor> expected_rate;  // takes the place of comparing links with their like
  std::vector<Baseline> baselines;
  NodeNameMap names;
  std::optional<HardwareLimits> hardware_limits;  // none: cables and sensors are not judged

  // What a snapshot must have.
  [[nodiscard]] Parts parts(bool with_interval = false) const;
};

// What else the run that took a snapshot knows.
struct RunFacts {
  const Snapshot* earlier = nullptr;             // of the same fabric, an interval before
  std::span<const Snapshot> all_fabrics;         // they tell which parts of a baseline are theirs
  std::string_view via;                          // for the commands that the advice gives, unless it is empty
  const routing::RouteReport* routes = nullptr;  // null: the forwarding tables are not judged
};

}  // namespace ibx::check
