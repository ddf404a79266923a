// What the counters gained, and why links fell.
#pragma once

#include "check/evidence/falls.h"
#include "model/counter_delta.h"

namespace ibx::check {

struct CounterHistory {
  // `earlier` is from the start of the interval, or null. The baselines are in order of time.
  CounterHistory(const Layout& layout, const Snapshot* earlier, std::span<const Snapshot* const> baselines);

  std::vector<PortDelta> in_interval;
  std::vector<PortDelta> since_baseline;  // since the oldest that has the port
  Falls falls, falls_since_baseline;
  bool has_later_baseline = false;  // it was passed over: each counter that has grown would look cleared
};

}  // namespace ibx::check
