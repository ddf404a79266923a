#pragma once

#include <functional>
#include <memory>

#include "mad/engine.h"
#include "model/snapshot.h"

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
};

// Walks the fabric by directed routes. `done` runs once, from the event loop.
std::unique_ptr<Task> start_discovering(Engine& engine, DiscoveryOptions options, std::function<void(Topology)> done);
// For one-shot commands: discovers and waits.
Topology discover(Engine& engine, const DiscoveryOptions& options = {});

}  // namespace ibx
