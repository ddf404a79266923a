#pragma once

#include <set>

#include "collect/discovery.h"

namespace ibx {

// Sorts nodes, routes and failures as the stock tool's walk would find them, so that the result does not depend on the
// order of replies. The nodes `cut_off` are left out, with their failures, and routes do not use the links `avoided`.
void put_in_stock_order(Topology& topology, const std::set<NodeIndex>& cut_off, std::span<const Link> avoided);

}  // namespace ibx
