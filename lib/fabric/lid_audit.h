#pragma once

#include "mad/engine.h"
#include "topology/graph.h"

namespace ibx {

// Asks who holds the LIDs that a graph gives to some ports, since a counter's reply does not say whose it is.
// Destroying it stops it.
class LidAudit {
 public:
  // `ports` must not be empty. `done` runs once, from the event loop, and may destroy the audit. Silence is no move.
  LidAudit(Engine& engine, const Graph& graph, std::span<const PortRef> ports, std::function<void(bool moved)> done);
  LidAudit(const LidAudit&) = delete;
  LidAudit& operator=(const LidAudit&) = delete;
  ~LidAudit();

 private:
  Engine& engine_;
  std::function<void(bool)> done_;
  std::vector<RequestId> requests_;
  size_t unanswered_;
  bool moved_ = false;
};

}  // namespace ibx
