#pragma once

#include "collect/counter_sweep.h"
#include "collect/discovery.h"
#include "sim/performance_agent.h"
#include "support/sim_bench.h"

namespace ibx {

// The linked ports of the default fabric.
inline constexpr size_t bench_ports = 96;

// A simulated fabric whose counters a test sets.
struct CounterBench : SimBench {
  using SimBench::SimBench;

  [[nodiscard]] sim::PerformanceAgent& agent() const { return *fabric.agent<sim::PerformanceAgent>(); }
  void set(std::string_view name, PortNumber number, Counter counter, uint64_t value) const {
    agent().set(port(name, number), counter, value);
  }
  [[nodiscard]] Guid guid(std::string_view name) const { return fabric.graph().node(node(name)).guid(); }
  // The same port in a graph that was discovered.
  [[nodiscard]] PortRef port_in(const Graph& graph, std::string_view name, PortNumber number) const {
    return {graph.find(guid(name)).value(), number};
  }
};

}  // namespace ibx
