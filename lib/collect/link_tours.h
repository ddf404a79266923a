#pragma once

#include <vector>

#include "model/graph.h"

namespace ibx {

// A probe out of `from` was answered with the GUID of a switch that was known already, and with its port `at`.
// That is a link, unless two switches share the GUID.
struct AssumedLink {
  PortRef from, at;
};

// Checks many links with one SMP. The route leaves each known switch by its port `at` and comes straight back,
// so it ends at the last link's `from` only if every one of these links is real, or leads to some other switch's port
// of the very same number. That switch then contests the link, unless nothing else leads to it.
struct Tour {
  Route route;
  std::vector<AssumedLink> links;
};

// Uses the nodes' routes, which must run over links that are certain. Leaves out what no route can check.
std::vector<Tour> plan_tours(const Graph& graph, std::vector<AssumedLink> links);

}  // namespace ibx
