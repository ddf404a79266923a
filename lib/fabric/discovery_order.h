#pragma once

#include "fabric/discovery.h"

namespace ibx {

// Removes every trace of the order in which replies came: nodes, routes and failures follow the stock tool's walk.
void put_in_stock_order(Discovery& discovery, bool asked_for_fdr10);

}  // namespace ibx
