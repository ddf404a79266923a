// What the loss of links and nodes would cut off, under any routing.
#pragma once

#include <vector>

#include "model/graph.h"

namespace ibx {

struct Loss {
  std::vector<PortRef> links;  // by either end. To lose a cable of several planes, name each plane
  std::vector<NodeIndex> nodes;
};

// The groups of end ports that can still reach each other. Only switches forward, so the two ports of one adapter can
// be in different groups. A lost node's ports are each a group by themselves.
class Components {
 public:
  using Id = uint32_t;

  // The graph must outlive this.
  explicit Components(const Graph& graph, const Loss& loss = {});

  // Of the end port that this port belongs to.
  [[nodiscard]] Id of(PortRef port) const { return group_[place_of(port)]; }
  [[nodiscard]] size_t end_ports_in(Id group) const { return sizes_[group]; }

 private:
  [[nodiscard]] Id place_of(PortRef port) const;
  Id root_of(Id place);

  const Graph& graph_;
  std::vector<Id> first_place_;  // by node
  std::vector<Id> group_;        // by place
  std::vector<uint32_t> sizes_;  // by group
};

// The end ports that would be parted from the largest group of those that they reach now, in the graph's order. Of two
// groups of one size, that of the graph's origin counts as the larger. Linear in the size of the fabric.
std::vector<PortRef> cut_off_by(const Graph& graph, const Loss& loss);

}  // namespace ibx
