// Readings and deltas as table cells and JSON members, for one node and for a whole fabric alike.
#pragma once

#include "base/json_writer.h"
#include "model/counter_delta.h"
#include "report/table.h"

namespace ibx::applets::perfquery {

// A row for each port: its node, number and peer, then its traffic, congestion and errors.
class CounterTable {
 public:
  enum class Shows : uint8_t { totals, rates };

  // The widths are those of the longest texts that will be given; with a `peer_width` of 0 there is no such column.
  CounterTable(Output& out, Shows shows, size_t node_width, size_t peer_width);

  void row(std::string_view node, PortNumber port, std::string_view peer, const CounterValues& totals);
  void row(std::string_view node, PortNumber port, std::string_view peer, const PortDelta& delta);

 private:
  [[nodiscard]] TextTable::Row row_start(std::string_view node, PortNumber port, std::string_view peer) const;

  bool has_peer_;
  TextTable table_;
};

// "counters" and "saturated"
void write_counters(JsonWriter& json, const CounterValues& counters);
// "seconds", "deltas", "rates" and "reset"
void write_delta(JsonWriter& json, const PortDelta& delta);

}  // namespace ibx::applets::perfquery
