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
  // Those of which both fields were read. The larger one counts, since a ConnectX-7 leaves some 64-bit fields at 0.
  CounterSet from_both;

  // The two ways in which a value gets here. Where both fields were read, take the 64-bit one first.
  void take_wide(Counter counter, uint64_t value);
  void take_narrow(Counter counter, uint64_t value, bool is_full);
  // Since its node last started, or its counters were cleared.
  [[nodiscard]] bool has_carried_traffic() const { return !(counters.nonzero() & traffic_counters).empty(); }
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
  // Switch ports that have no link, if Parts::down_ports asked for them, in order. Each has all the standard counters
  // that one MAD gives, whichever were wanted of the others. One that gave nothing is left out, and is no failure.
  std::vector<PortReading> down_ports;

  [[nodiscard]] bool complete() const { return failures.empty(); }
  // Why nothing was asked, as with no subnet manager; else null.
  [[nodiscard]] const Failure* not_run() const;
  [[nodiscard]] const PortReading* find(PortRef port) const;
  [[nodiscard]] const PortReading* find_down(PortRef port) const;
  // The failure of an end port, or null.
  [[nodiscard]] const Failure* failure_at(PortRef end) const;
};

// The ports whose counters a sweep reads, in order.
std::vector<PortRef> ports_with_counters(const Graph& graph);
// The ports of switches that have no link, without port 0, in order.
std::vector<PortRef> down_switch_ports(const Graph& graph);
// Why a MAD sent to this port's LID would not reach it, or not only it.
std::optional<Failure> why_lid_is_unusable(const Graph& graph, const LidIndex& lids, PortRef at);

}  // namespace ibx
