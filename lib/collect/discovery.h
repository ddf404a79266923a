#pragma once

#include <functional>
#include <memory>

#include "mad/engine.h"
#include "model/snapshot.h"
#include "sa/client.h"

namespace ibx {

struct DiscoveryProgress {
  size_t nodes = 0;
  uint64_t mads_sent = 0;
};

struct DiscoveryOptions {
  bool ask_for_fdr10 = true;
  size_t node_limit = max_nodes;
  // Called for each new node.
  std::function<void(const DiscoveryProgress&)> on_progress;
  // For start_finding_topology(). None: SMPs where the port can send them, else the SA.
  std::optional<Source> source;
  SaSettings sa;

  [[nodiscard]] Source source_for(const LocalPort& port) const {
    return source.value_or(port.smi ? Source::smps : Source::subnet_administrator);
  }
};

// Walks the fabric by directed routes. `done` runs once, from the event loop.
std::unique_ptr<Task> start_discovering(Engine& engine, DiscoveryOptions options, std::function<void(Topology)> done);
// For one-shot commands: discovers and waits.
Topology discover(Engine& engine, const DiscoveryOptions& options = {});

}  // namespace ibx
