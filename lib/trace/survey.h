#pragma once

#include "model/snapshot.h"
#include "routing/path.h"
#include "trace/hosts.h"

namespace ibx::trace {

struct TracedPath {
  PortRef from;               // with XDR, one plane of the end port
  std::optional<PortRef> to;  // none if no known port has the LID
  Lid lid{};
  routing::Path path;
};

// Routes that fail to arrive, or are unknown, for one cause.
struct Fault {
  TracedPath example;
  size_t routes = 0;
};

// All routes between some hosts.
struct Survey {
  static constexpr size_t most_paths = 10'000;

  size_t routes = 0, delivered = 0;
  std::vector<TracedPath> paths;             // the first `most_paths`
  std::vector<Fault> faults;                 // in the order met
  std::map<PortRef, size_t> routes_by_exit;  // how many leave by each port
  std::vector<PortRef> adaptive_exits;       // of all shortest paths, for the routes that adaptive routing may move
  std::set<std::pair<NodeIndex, unsigned>> unread_blocks;  // of the linear tables, at which paths ended

  [[nodiscard]] bool has_broken_path() const;
  // Both ends of each cable that a route crosses or may cross, in order.
  [[nodiscard]] std::vector<PortRef> crossed_ports(const Graph& graph) const;
};

// The snapshot must have tables, if only empty ones.
Survey survey_routes(const Snapshot& snapshot, std::span<const SelectedHost> hosts);

}  // namespace ibx::trace
