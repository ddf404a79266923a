#include "check/criteria.h"

#include "model/port_use.h"

namespace ibx::check {

Parts Criteria::parts(bool with_interval) const {
  Parts wanted{.counters = thresholds.watched() | CounterSet{Counter::link_downed}, .managers = true};
  if (with_interval) wanted.counters = wanted.counters | port_use_counters;
  wanted.down_ports = true;
  for (const Baseline& baseline : baselines) {
    for (const Snapshot& then : baseline.snapshots) wanted.partitions |= then.partitions.has_value();
  }
  if (hardware_limits) wanted.hardware = HardwareParts::all();
  return wanted;
}

}  // namespace ibx::check
