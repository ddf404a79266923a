// The order in which several links can be taken down without cutting the way to those that are still to come.
#pragma once

#include "model/graph.h"

namespace ibx {

struct PortStep {
  PortRef asked;
  PortRef used;  // that port, or the other end of its link
  Route route;   // to the node of `used`; it holds until this step is done
};

// Each link is disabled at an end that can still be reached afterwards, if it has one, so that it can be enabled again.
// A link that is asked for at both ends is one step. The local port's own link comes last.
std::vector<PortStep> plan_taking_down(const Graph& graph, std::span<const PortRef> ports);

// The ports of a switch that lead to other switches.
std::vector<PortRef> trunks_of(const Graph& graph, NodeIndex node);
// A disabled port shows no far end. It is taken for a trunk on a switch with no hosts, or if that port of most other
// switches with hosts is one.
bool is_disabled_trunk(const Graph& graph, PortRef port);

}  // namespace ibx
