#pragma once

#include "applets/common/applet.h"
#include "applets/perfquery/port_selection.h"
#include "base/json_writer.h"

namespace ibx::applets::perfquery {

// What the stock tool does: one attribute, at some ports of one node.
struct NodeQuery {
  const PmaAttribute* attribute = &pma::port_counters;
  PortSelection selection;
  bool read = true;
  bool reset = false;  // after reading
  std::optional<uint64_t> reset_mask;
  std::optional<uint32_t> sample_ticks;  // starts a sample first
  bool json = false;
};

// With JSON it adds to `document`, which it begins once there is something to tell.
Result<> run_node_query(Context& context, std::string_view via, PmaClient& client, const NodeQuery& query,
                        std::optional<FabricsDocument>& document);

}  // namespace ibx::applets::perfquery
