#pragma once

#include "model/counters.h"

namespace ibx {

// What one port counted between two readings.
struct PortDelta {
  PortRef port;  // in the later graph
  Duration elapsed{};
  // Data is in bytes here. A counter that was saturated at both readings is marked so, and not known;
  // one that saturated in between is marked, and has what it counted until then. One that was not believable at
  // either reading is marked so, and not known.
  CounterValues gained;
  // Those that fell, because someone reset them or the node restarted. They have what they counted since.
  CounterSet reset;

  // None where the counter is not known.
  [[nodiscard]] std::optional<double> per_second(Counter counter) const;
  // Those for which `gained` is only a lower bound, if it is known at all.
  [[nodiscard]] CounterSet inexact() const { return reset | gained.saturated() | gained.unbelievable(); }
};

PortDelta delta_between(const PortReading& before, const PortReading& after);

// For each port of `after` that `before` has too, in order. Ports are matched by GUID, so the graphs may differ.
std::vector<PortDelta> deltas_between(const CounterSweep& before, const CounterSweep& after);
// Null if `deltas`, which are in order, have none for this port.
const PortDelta* find_delta(std::span<const PortDelta> deltas, PortRef port);

}  // namespace ibx
