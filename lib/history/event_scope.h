// Which events concern some hosts or switches.
#pragma once

#include <set>

#include "history/fall_tally.h"

namespace ibx::history {

// Those at the chosen nodes, on the shortest paths between the chosen hosts, and of the subnet managers. The paths
// stand in for routes, which change with every event.
class EventScope {
 public:
  // A node that only events still know of.
  void add_absent(const check::PlaceEnd& node);
  // The graph has what is gone too.
  void add_nodes(const Graph& graph, std::span<const NodeIndex> nodes, const NodeNameMap& names);

  [[nodiscard]] bool is_empty() const { return nodes_.empty(); }
  [[nodiscard]] bool covers(const check::Finding& finding) const;
  [[nodiscard]] bool covers(const check::Place& place) const;

 private:
  void add_paths(const Graph& graph, NodeIndex from, std::span<const NodeIndex> to);
  [[nodiscard]] bool is_chosen(const check::PlaceEnd& end) const;

  std::set<Guid> nodes_;
  std::set<std::string> adapter_names_;  // an adapter may have been replaced since
  std::set<EndKey> on_the_way_;          // ports, and whole switches
};

}  // namespace ibx::history
