#pragma once

#include <set>

#include "collect/discovery.h"

namespace ibx {

// Removes every trace of the order in which replies came: nodes, routes and failures follow the stock tool's walk.
// The nodes `cut_off` are left out, with their failures, and routes do not use the links `avoided`.
void put_in_stock_order(Topology& topology, const std::set<NodeIndex>& cut_off, std::span<const Link> avoided);

}  // namespace ibx
