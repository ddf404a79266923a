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
  for (const Counter counter : (values.nonzero() | values.saturated()) & errors) {
    text += fmt::format("{}{}", text.empty() ? "" : " ", to_string(counter));
    if (values.known().contains(counter)) text += fmt::format("{}{}", sign, values[counter]);
    if (values.saturated().contains(counter)) text += "(full)";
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

}  // namespace

CounterTable::CounterTable(Output& out, Shows shows, size_t node_width, size_t peer_width)
    : out_(out), node_width_(std::max<size_t>(node_width, 4)), peer_width_(peer_width) {
  if (shows == Shows::totals) {
    line("NODE", "PORT", "PEER", {"SENT", "RECEIVED", "PKTS OUT", "PKTS IN", "WAIT"}, "ERRORS");
  } else {
    line("NODE", "PORT", "PEER", {"SENT/s", "RECEIVED/s", "PKTS OUT/s", "PKTS IN/s", "WAIT/s"}, "NEW ERRORS");
  }
}

void CounterTable::row(std::string_view node, PortNumber port, std::string_view peer, const CounterValues& totals) {
  Figures figures;
  std::transform(figure_columns.begin(), figure_columns.end(), figures.begin(), [&](Counter counter) {
    return figure(totals, counter, data_counters.contains(counter) ? octets_per_data_unit : 1,
                  totals.saturated().contains(counter));
  });
  line(node, std::to_string(port), peer, figures, errors_in(totals, "=", {}));
}

void CounterTable::row(std::string_view node, PortNumber port, std::string_view peer, const PortDelta& delta) {
  Figures figures;
  std::transform(figure_columns.begin(), figure_columns.end(), figures.begin(), [&](Counter counter) {
    return figure(delta.gained, counter, 1 / to_seconds(delta.elapsed), delta.inexact().contains(counter));
  });
  line(node, std::to_string(port), peer, figures, errors_in(delta.gained, "+", delta.reset));
}

void CounterTable::line(std::string_view node, std::string_view port, std::string_view peer, const Figures& figures,
                        std::string_view errors) {
  out_.print("{:<{}}  {:>4}", node, node_width_, port);
  if (peer_width_ != 0) out_.print("  {:<{}}", peer, peer_width_);
  out_.print(" {:>10} {:>11} {:>11} {:>10} {:>9}  {}\n", figures[0], figures[1], figures[2], figures[3], figures[4],
             errors);
}

void write_counters(JsonWriter& json, const CounterValues& counters) {
  write_values(json, "counters", counters);
  write_names(json, "saturated", counters.saturated());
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
