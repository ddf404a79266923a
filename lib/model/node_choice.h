#pragma once

#include <unordered_map>

#include "model/snapshot.h"

namespace ibx {

// The nodes that a report is about; by default, all. They are kept by GUID, since a discovery numbers nodes anew.
class NodeChoice {
 public:
  void add(Guid node_guid) { places_.try_emplace(node_guid, places_.size()); }

  [[nodiscard]] bool takes_all() const { return places_.empty(); }
  [[nodiscard]] bool takes(const Node& node) const { return takes_all() || places_.contains(node.guid()); }
  // As the stock tools list nodes, which is the graph's order reversed; but chosen ones in the order of adding.
  [[nodiscard]] std::vector<NodeIndex> in(const Graph& graph) const;
  // Both ends of each of their cables, in order.
  [[nodiscard]] std::vector<PortRef> cable_ends(const Graph& graph) const;
  // The same, and a switch's ports that have no cable.
  [[nodiscard]] std::vector<PortRef> ports_and_peers(const Graph& graph) const;
  // Removes the failures that concern only other nodes. If a chosen node `may_be_hidden`, it keeps those of nodes that
  // could not be named.
  void drop_other_failures(Topology& topology, bool may_be_hidden) const;

 private:
  std::unordered_map<Guid, size_t> places_;
};

}  // namespace ibx
