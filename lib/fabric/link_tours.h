#pragma once

#include <vector>

#include "topology/graph.h"

namespace ibx {

// A probe out of `from` was answered with the GUID of a switch that was known already, and with its port `at`.
// That is a link, unless two switches share the GUID.
struct Claim {
  PortRef from, at;
};

// Checks many claims with one SMP. The route leaves each known switch by its claimed port and comes straight back,
// so it ends at the last claim's `from` only if every one of these links is real, or leads to some other switch's port
// of the very same number. That switch then contests the claim, unless nothing else leads to it.
struct Tour {
  Route route;
  std::vector<Claim> claims;
};

// Uses the nodes' routes, which must run over links that are certain. Leaves out what no route can check.
std::vector<Tour> plan_tours(const Graph& graph, std::vector<Claim> claims);

}  // namespace ibx
