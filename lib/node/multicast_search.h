#pragma once

#include "node/path_probe.h"

namespace ibx {

struct MulticastSearch {
  std::optional<std::vector<routing::Hop>> hops;  // none if the tree does not lead there
  std::vector<PortRef> circles;                   // ports by which the tree entered a switch for a second time
  std::vector<Error> skipped;                     // why branches could not be followed
};

// Follows a group's tree from an end port, breadth first, until it reaches the port that has `lid`.
MulticastSearch search_multicast_tree(PathProbe& probe, PortRef source, Lid mlid, Lid lid);

}  // namespace ibx
