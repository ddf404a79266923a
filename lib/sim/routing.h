#pragma once

#include <map>

#include "model/graph.h"

namespace ibx::sim {

// Shortest paths between end ports over Active links, worked out for each source when it is first asked about.
class Routing {
 public:
  explicit Routing(const Graph& graph) : graph_(graph) {}

  // The port by which a packet enters the destination's node; none if it cannot get there.
  [[nodiscard]] std::optional<PortRef> arrival(PortRef from, PortRef to) const;
  // The port by which it leaves each node on the way, the source's first. Empty from a port to itself.
  [[nodiscard]] std::optional<std::vector<PortRef>> path(PortRef from, PortRef to) const;

  // To be called when a link changes state.
  void forget() { trees_.clear(); }

 private:
  // For each switch, the port by which packets from one source enter it; 0 where they do not.
  using Tree = std::vector<PortNumber>;

  [[nodiscard]] const Tree& tree(PortRef from) const;
  [[nodiscard]] std::optional<PortRef> active_peer(PortRef port) const;

  const Graph& graph_;
  mutable std::map<PortRef, Tree> trees_;
};

}  // namespace ibx::sim
