#include "applets/perfquery/counter_output.h"

#include "base/si_units.h"

namespace ibx::applets::perfquery {
namespace {

constexpr std::array figure_columns{Counter::xmit_data, Counter::rcv_data, Counter::xmit_packets, Counter::rcv_packets,
                                    Counter::xmit_wait};

// `scale` turns a value into what the column shows.
std::string figure(const CounterValues& values, Counter counter, double scale, bool at_least) {
  if (!values.known().contains(counter)) return values.saturated().contains(counter) ? "full" : "-";
  std::string text =
      with_si_prefix(static_cast<double>(values[counter]) * scale, data_counters.contains(counter) ? "B" : "");
  return at_least ? ">=" + text : text;
}

std::string errors_in(const CounterValues& values, std::string_view sign, CounterSet reset) {
  const CounterSet errors = error_counters | error_detail_counters;
  std::string text;
  for (const Counter counter : ((values.nonzero() | values.saturated()) & errors) | values.unbelievable()) {
    text += fmt::format("{}{}", text.empty() ? "" : " ", to_string(counter));
    if (values.known().contains(counter)) text += fmt::format("{}{}", sign, values[counter]);
    if (values.saturated().contains(counter)) text += "(full)";
    if (values.unbelievable().contains(counter)) text += "(64-bit value not believable)";
  }
  if (text.empty()) text = (values.known() & errors).empty() ? "not read" : "none";
  return reset.empty() ? text : text + " (was reset)";
}

void write_names(JsonWriter& json, std::string_view key, CounterSet counters) {
  const auto names = json.key(key).array();
  for (const Counter counter : counters) json.value(to_string(counter));
}

void write_values(JsonWriter& json, std::string_view key, const CounterValues& values) {
  const auto object = json.key(key).object();
  for (const Counter counter : values.known()) json.member(to_string(counter), values[counter]);
}

std::vector<TableColumn> counter_columns(bool rates, size_t node_width, size_t peer_width) {
  std::vector<TableColumn> columns{{"NODE", Align::left, std::max<size_t>(node_width, 4)},
                                   {"PORT", Align::right},
                                   {"PEER", Align::left, peer_width},
                                   {rates ? "SENT/s" : "SENT", Align::right, 10, 1},
                                   {rates ? "RECEIVED/s" : "RECEIVED", Align::right, 11, 1},
                                   {rates ? "PKTS OUT/s" : "PKTS OUT", Align::right, 11, 1},
                                   {rates ? "PKTS IN/s" : "PKTS IN", Align::right, 10, 1},
                                   {rates ? "WAIT/s" : "WAIT", Align::right, 9, 1},
                                   {rates ? "NEW ERRORS" : "ERRORS"}};
  if (peer_width == 0) columns.erase(columns.begin() + 2);
  return columns;
}

}  // namespace

CounterTable::CounterTable(Output& out, Shows shows, size_t node_width, size_t peer_width)
    : has_peer_(peer_width != 0), table_(out, counter_columns(shows == Shows::rates, node_width, peer_width)) {
  table_.print();
}

TextTable::Row CounterTable::row_start(std::string_view node, PortNumber port, std::string_view peer) const {
  TextTable::Row cells{{std::string(node)}, {std::to_string(port)}};
  if (has_peer_) cells.push_back({std::string(peer)});
  return cells;
}

void CounterTable::row(std::string_view node, PortNumber port, std::string_view peer, const CounterValues& totals) {
  TextTable::Row cells = row_start(node, port, peer);
  for (const Counter counter : figure_columns) {
    const double scale = data_counters.contains(counter) ? octets_per_data_unit : 1;
    cells.push_back({figure(totals, counter, scale, totals.saturated().contains(counter))});
  }
  cells.push_back({errors_in(totals, "=", {})});
  table_.print_row(cells);
}

void CounterTable::row(std::string_view node, PortNumber port, std::string_view peer, const PortDelta& delta) {
  TextTable::Row cells = row_start(node, port, peer);
  for (const Counter counter : figure_columns) {
    cells.push_back({figure(delta.gained, counter, 1 / to_seconds(delta.elapsed), delta.inexact().contains(counter))});
  }
  cells.push_back({errors_in(delta.gained, "+", delta.reset)});
  table_.print_row(cells);
}

void write_counters(JsonWriter& json, const CounterValues& counters) {
  write_values(json, "counters", counters);
  write_names(json, "saturated", counters.saturated());
  write_names(json, "not_believable", counters.unbelievable());
}

void write_delta(JsonWriter& json, const PortDelta& delta) {
  json.member("seconds", to_seconds(delta.elapsed));
  write_values(json, "deltas", delta.gained);
  {
    const auto rates = json.key("rates").object();
    for (const Counter counter : delta.gained.known()) json.member(to_string(counter), delta.per_second(counter));
  }
  write_names(json, "reset", delta.reset);
}

}  // namespace ibx::applets::perfquery
