#pragma once

#include "check/audit_criteria.h"
#include "check/place.h"
#include "check/thresholds.h"
#include "config/node_name_map.h"
#include "model/analysis/hardware_limits.h"
#include "model/baseline.h"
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
  AuditCriteria audit;

  // What a snapshot must have.
  [[nodiscard]] Parts parts(bool with_interval = false) const;
};

// Two falls in a day call for a look at a cable, as NVIDIA's guide to bringing up a cluster has it.
inline constexpr Duration flap_window = std::chrono::hours(24);
inline constexpr uint64_t fewest_falls_of_a_flap = 2;

// How often the exporter saw a cable fall, leaving out restarts of a node.
struct PastFalls {
  AtCable cable;
  uint64_t count = 0;
  WallTime last;
};

// What else the run that took a snapshot knows.
struct RunFacts {
  const Snapshot* earlier = nullptr;             // of the same fabric, an interval before
  std::span<const Snapshot> all_fabrics;         // they tell which parts of a baseline are theirs
  std::vector<std::string> port_options;         // for the commands that the advice gives
  const routing::RouteReport* routes = nullptr;  // null: the forwarding tables are not judged

  // From the state folder.
  std::span<const Baseline> accepted;     // they count beside those of the criteria
  std::span<const PastFalls> past_falls;  // in the last `flap_window`
  bool can_accept = false;
  // When the exporter looks for events: the fabric as it has known it, with the counters of the last sweep.
  const Baseline* remembered = nullptr;
};

}  // namespace ibx::check
