#pragma once

#include <algorithm>

#include "check/finding.h"
#include "check/thresholds.h"
#include "config/node_name_map.h"
#include "model/baseline.h"
#include "model/hardware_limits.h"
#include "model/snapshot.h"

namespace ibx::check {

// What a fabric is held to.
struct Criteria {
  Thresholds thresholds;
  std::optional<RateFloor> expected_rate;  // takes the place of comparing links with their like
  std::optional<Baseline> baseline;
  NodeNameMap names;
  std::optional<HardwareLimits> hardware_limits;  // none: cables and sensors are not judged

  // What a snapshot must have.
  [[nodiscard]] Parts parts() const {
    Parts wanted{.counters = thresholds.watched() | CounterSet{Counter::link_downed}, .managers = true};
    const auto has_partitions = [](const Snapshot& then) { return then.partitions.has_value(); };
    wanted.partitions = baseline && std::ranges::any_of(baseline->snapshots, has_partitions);
    if (hardware_limits) wanted.hardware = HardwareParts::all();
    return wanted;
  }
};

// What is known beside the snapshot that is judged.
struct Circumstances {
  const Snapshot* earlier = nullptr;      // of the same fabric, an interval before
  std::span<const Snapshot> all_fabrics;  // they tell which parts of the baseline are theirs
  std::string_view via;                   // for the commands that the advice gives, unless it is empty
};

Verdict diagnose(const Snapshot& snapshot, const Criteria& criteria, const Circumstances& circumstances = {});

}  // namespace ibx::check
