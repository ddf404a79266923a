// The topology as the subnet manager last saw it, from its administrator's tables. No SMP is sent.
#pragma once

#include "collect/discovery.h"
#include "wire/sa_records.h"

namespace ibx {

struct SaTables {
  std::vector<NodeRecord> nodes;
  std::vector<PortInfoRecord> ports;
  std::vector<LinkRecord> links;
  std::vector<SwitchInfoRecord> switches;
};

// Records that contradict others or cannot be true are left out, and counted in failures of the kind `bad_data`.
// What the SA does not tell is a failure of the kind `unreachable`, since that says nothing against a node.
Topology topology_from(const SaTables& tables, const LocalPort& local, const DiscoveryOptions& options);

// Asks for the tables side by side, and once more if they disagree, as they may during a sweep of the SM's. Without an
// SA the graph is empty, and the one failure is of the kind `not_run`. `done` runs once, from the event loop.
std::unique_ptr<Task> start_reading_sa_topology(Engine& engine, DiscoveryOptions options,
                                                std::function<void(Topology)> done);

// From the source that the options give for this engine's port.
std::unique_ptr<Task> start_finding_topology(Engine& engine, DiscoveryOptions options,
                                             std::function<void(Topology)> done);
// For one-shot commands: the same, and waits.
Topology find_topology(Engine& engine, const DiscoveryOptions& options);

}  // namespace ibx
