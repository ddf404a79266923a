#include "check/evidence/counter_history.h"

#include <algorithm>

namespace ibx::check {

CounterHistory::CounterHistory(const Layout& layout, const Snapshot* earlier,
                               std::span<const Snapshot* const> baselines) {
  const Snapshot& now = layout.snapshot;
  if (!now.counters) return;
  const CounterSweep& sweep = *now.counters;
  if (earlier != nullptr && earlier->counters) in_interval = deltas_between(*earlier->counters, sweep);
  for (const Snapshot* baseline : baselines) {
    if (!baseline->counters) continue;
    if (baseline->time && now.time && *baseline->time > *now.time) {
      has_later_baseline = true;
    } else {
      std::ranges::move(deltas_between(*baseline->counters, sweep), back_inserter(since_baseline));
    }
  }
  std::ranges::stable_sort(since_baseline, {}, &PortDelta::port);
  const auto are_of_one_port = [](const PortDelta& a, const PortDelta& b) { return a.port == b.port; };
  since_baseline.erase(std::unique(since_baseline.begin(), since_baseline.end(), are_of_one_port),
                       since_baseline.end());

  const auto has_fallen = [](const PortReading& reading) { return reading.counters[Counter::link_downed] != 0; };
  if (std::ranges::none_of(sweep.ports, has_fallen)) return;
  falls = Falls(layout, [&](PortRef port) {
    const PortReading* reading = sweep.find(layout.graph.counted_port(port));
    return reading != nullptr ? reading->counters.get(Counter::link_downed) : std::nullopt;
  });
  if (since_baseline.empty()) return;
  falls_since_baseline = Falls(layout, [&](PortRef port) {
    const PortDelta* delta = find_delta(since_baseline, layout.graph.counted_port(port));
    return delta != nullptr ? delta->gained.get(Counter::link_downed) : std::nullopt;
  });
}

}  // namespace ibx::check
