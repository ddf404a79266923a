#pragma once

#include "base/time.h"
#include "model/counter_values.h"
#include "model/failure.h"

namespace ibx {

struct PortReading {
  PortRef port;   // in the graph that was swept
  Guid guid{};    // the port's; with `port.port` it names the port in any later graph
  WallTime time;  // when its traffic counters arrived, or else its first ones
  CounterValues counters;
  CounterSet wide;  // those that came from 64-bit fields
};

// The counters of a fabric's linked ports. An end port with planes has one reading.
struct CounterSweep {
  std::vector<PortReading> ports;  // in order of PortRef; a port that gave nothing is left out
  // In the same order: at most one for a switch, and one for an adapter's port. Or just one, of kind `not_run`.
  std::vector<Failure> failures;
  size_t linked_ports = 0;           // how many there were to read
  std::vector<Duration> node_times;  // by NodeIndex: from its first request to its last answer; empty if not known
  uint64_t mads_sent = 0;
  Duration elapsed{};

  [[nodiscard]] bool complete() const { return failures.empty(); }
  // Why nothing was asked, as with no subnet manager; else null.
  [[nodiscard]] const Failure* not_run() const;
  [[nodiscard]] const PortReading* find(PortRef port) const;
  // The failure of an end port, or null.
  [[nodiscard]] const Failure* failure_at(PortRef end) const;
};

// The ports whose counters a sweep reads, in order.
std::vector<PortRef> ports_with_counters(const Graph& graph);
// Why a MAD sent to this port's LID would not reach it, or not only it.
std::optional<Failure> why_lid_is_unusable(const Graph& graph, const LidIndex& lids, PortRef at);

}  // namespace ibx
