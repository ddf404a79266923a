// Trunks that have fewer cables than their peers. A trunk is all the cables between two switches.
#pragma once

#include <map>

#include "check/evidence/layout.h"

namespace ibx::check {

struct ThinTrunk {
  NodeIndex lower, upper;
  size_t cables, usual;
  size_t peers = 0;                   // trunks that have the usual number; 0 if there is no such pattern
  std::optional<NodeIndex> overfull;  // a switch to which the lower one has more than the usual number
  // Ports of the two switches that are down and have carried traffic, as many at each.
  std::vector<PortRef> lower_ports, upper_ports;
};

// Switches are given by their first chip.
class TrunkPeers {
 public:
  explicit TrunkPeers(const Layout& layout);

  // Those that break a clear pattern. One with no cable at all is among them.
  [[nodiscard]] std::vector<ThinTrunk> evidently_thin() const;
  [[nodiscard]] size_t cables_between(NodeIndex lower, NodeIndex upper) const;
  // What the other trunks of the two suggest, with or without a clear pattern. 0 if they are not meant to be joined.
  [[nodiscard]] size_t likely_cables(NodeIndex lower, NodeIndex upper) const;

 private:
  using Trunks = std::map<NodeIndex, size_t>;  // cables, by the far switch
  struct Trunk {
    NodeIndex lower, upper;
    size_t cables;
  };

  void find_thin(std::span<const Trunk> alike, std::vector<ThinTrunk>& thin) const;
  void find_absent(NodeIndex lower, std::vector<ThinTrunk>& thin) const;

  const Layout& layout_;
  std::vector<Trunks> above_, below_;  // by node
};

}  // namespace ibx::check
