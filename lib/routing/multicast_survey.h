#pragma once

#include "routing/mesh.h"

namespace ibx::routing {

// The links that carry one group's packets. Its members are the end ports that a switch marks for it.
struct MulticastTree {
  Lid mlid{};
  std::map<SwitchIndex, PortMask> marks;
};

// Why the links of some groups are not one tree that joins all members. Each plane has its own.
struct TreeFault {
  enum class Cause : uint8_t { cycle, dead_link, one_way, in_parts };

  Cause cause = Cause::cycle;
  PortRef at;  // the port that closes the cycle, is dead or lacks its mark; else a switch that is cut off
  std::vector<Lid> mlids;
  PortRef source, destination;  // unless it is a cycle: members of the first group, of which one misses the other
};

struct MulticastSurvey {
  size_t groups = 0;
  std::vector<MulticastTree> trees;  // those with no cycle
  std::vector<TreeFault> faults;
};

MulticastSurvey survey_multicast(const Mesh& mesh);

// Calls `visit` once for each turn by which some member's packets pass through a switch to another.
void for_each_turn(const Mesh& mesh, const MulticastTree& tree,
                   const std::function<void(SwitchIndex at, PortNumber in, PortNumber out)>& visit);

}  // namespace ibx::routing
