// How a port spent the time between two readings: sending, waiting to send, or idle.
#pragma once

#include "model/counter_delta.h"

namespace ibx {

inline constexpr CounterSet port_use_counters{Counter::xmit_data, Counter::xmit_wait};

// Shares are of the time, from 0 to 1. A value is missing where a counter was not read, is full or was reset.
struct PortUse {
  std::optional<double> load;
  std::optional<double> waits_per_second;  // ticks of PortXmitWait
  std::optional<double> stalled;           // it had data and could not send; known only if the device's tick is
  // What `stalled` is at least and at most, by the shortest and the longest tick that any device is known to have.
  double least_stalled = 0, most_stalled = 1;
  // Load and waiting add up to well over all of the time, so the tick is not what this model's should be.
  bool has_other_tick = false;
};

PortUse use_of(const Graph& graph, const PortDelta& delta);
inline std::optional<double> stalled_share(const Graph& graph, const PortDelta& delta) {
  return use_of(graph, delta).stalled;
}

// How long one count of PortXmitWait lasts at this port, in seconds. None if the model's tick or the rate is unknown.
std::optional<double> wait_tick_of(const Graph& graph, PortRef port);

// "37%", "1.3%", "<0.1%" or "0%".
std::string share_text(double share);
// That of `stalled`, or else the ticks: "41.0 M/s". It is "-" if neither is known.
std::string waiting_text(std::optional<double> stalled, std::optional<double> waits_per_second);

}  // namespace ibx
