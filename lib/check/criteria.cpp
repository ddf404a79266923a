#include "check/criteria.h"

namespace ibx::check {

Parts Criteria::parts() const {
  Parts wanted{.counters = thresholds.watched() | CounterSet{Counter::link_downed}, .managers = true};
  wanted.down_ports = true;
  for (const Baseline& baseline : baselines) {
    for (const Snapshot& then : baseline.snapshots) wanted.partitions |= then.partitions.has_value();
  }
  if (hardware_limits) wanted.hardware = HardwareParts::all();
  return wanted;
}

}  // namespace ibx::check
