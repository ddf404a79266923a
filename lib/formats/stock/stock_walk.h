#pragma once

#include <functional>

#include "base/output.h"
#include "model/graph.h"

// The stock tool sends its SMPs from one queue, so its order of discovery follows from the fabric alone. It is
// breadth first, except that a QDR link waits one more turn, in which its near end is asked whether it is FDR10.
namespace ibx {

// An arrival, with what the stock tool has heard of that node by then.
struct StockArrival : Arrival {
  bool knows_description = false;
  bool knows_lid = false;
};

// Gives the length of the longest route tried, whether it led to a new node, a known one or silence.
size_t replay_stock_walk(const Graph& graph, bool ask_for_fdr10, const std::function<void(const StockArrival&)>& visit);

// The lines of `ibnetdiscover --show`.
void write_stock_walk(Output& out, const Graph& graph, bool ask_for_fdr10);

}  // namespace ibx
