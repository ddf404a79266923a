#pragma once

#include <unordered_map>

#include "mad/engine.h"
#include "model/snapshot.h"
#include "wire/pma.h"

namespace ibx {

// What agents have said of themselves, by port GUID. Keeping it saves a MAD for each node in each later sweep.
// Clear it on rediscovery, since firmware may have changed and nodes may have gone.
struct AgentTraits {
  PmaCapabilities capabilities;
  CounterSet refused;  // those of optional attributes that it turned out to lack
};
using KnownAgents = std::unordered_map<Guid, AgentTraits>;

struct SweepOptions {
  // For errors only, give `error_counters`: a switch that can sum its ports then costs one MAD while they are all zero.
  CounterSet wanted = standard_counters;
  KnownAgents* known_agents = nullptr;  // filled and used; must outlive the sweep
  PortChooser ports = ports_with_counters;
  PortChooser down_ports;                  // `down_switch_ports`, or some of them; empty for none
  const Partitions* partitions = nullptr;  // with them, ports that would drop the request are not asked
};

// Reads the ports, with 64-bit counters where a node has them. The graph must outlive the task. `done` runs
// once, from the event loop.
std::unique_ptr<Task> start_sweeping(Engine& engine, const Graph& graph, const SweepOptions& options,
                                     std::function<void(CounterSweep)> done);
// For one-shot commands: sweeps and waits.
CounterSweep sweep_counters(Engine& engine, const Graph& graph, const SweepOptions& options = {});

}  // namespace ibx
