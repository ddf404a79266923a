#include "report/listings/error_report.h"

#include <algorithm>

#include "formats/stock/link_text.h"
#include "report/failures.h"
#include "wire/pma.h"

namespace ibx {
namespace {

// "2048 (2.000K)". The stock tool picks the unit before it turns words into bytes, and calculates in single precision.
std::string with_binary_unit(Counter counter, uint64_t count) {
  constexpr std::array<std::string_view, 7> prefixes{"", "K", "M", "G", "T", "P", "E"};
  size_t step = 0;
  while (count >> (10 * step) >= 1024) ++step;
  float scaled = static_cast<float>(count) / static_cast<float>(uint64_t{1} << (10 * step));
  const bool is_data = data_counters.contains(counter);
  if (is_data) scaled *= octets_per_data_unit;
  if (is_data && scaled > 1024 && step + 1 < prefixes.size()) {
    scaled /= 1024;
    ++step;
  }
  return fmt::format("{} ({:5.3f}{}{})", count, scaled, prefixes.at(step), is_data ? "B" : "");
}

// As the switch's own sum over all its ports, which sticks at a counter's largest value.
PortReading sum_of_readings(std::span<const PortReading* const> readings) {
  PortReading sum{.port = {readings.front()->port.node, all_ports}, .guid = readings.front()->guid};
  for (const PortReading* reading : readings) sum.wide = sum.wide | reading->wide;
  for (const PortReading* reading : readings) {
    for (const Counter counter : reading->counters.nonzero()) {
      const uint64_t room =
          (sum.wide.contains(counter) ? UINT64_MAX : pma::narrow_limit(counter).value_or(UINT64_MAX)) -
          sum.counters[counter];
      sum.counters.set(counter, sum.counters[counter] + std::min(reading->counters[counter], room));
    }
  }
  return sum;
}

}  // namespace

CounterSet ErrorReportOptions::counters() const {
  if (traffic_only) return traffic_counters;
  return reported_errors | (with_traffic ? traffic_counters : CounterSet()) |
         (with_details ? error_detail_counters | discard_detail_counters : CounterSet());
}

std::vector<PortRef> ErrorReportOptions::ports(const Graph& graph) const {
  std::vector<PortRef> chosen;
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    const Node& each = graph.node(index);
    if ((!types.empty() && !types.contains(each.type())) || !nodes.takes(each)) continue;
    const bool counts_port0 = each.is_switch() && each.switch_info.get(SwitchInfo::enhanced_port0);
    for (size_t number = counts_port0 ? 0 : 1; number < std::min<size_t>(each.ports.size(), all_ports); ++number) {
      const auto port = static_cast<PortNumber>(number);
      const bool is_shown = each.ports[port].info || each.ports[port].peer;
      if (each.is_switch() || (is_shown && each.end_port(port) == port)) chosen.push_back({index, port});
    }
  }
  return chosen;
}

ErrorReport::ErrorReport(const Snapshot& snapshot, const ErrorReportOptions& options, const NodeNameMap& names)
    : snapshot_(snapshot), options_(options), names_(names) {
  for (const auto& [counter, limit] : options.thresholds) limits_.at(raw(counter)) = limit.value_or(UINT64_MAX);
  for (const Counter counter : options.suppressed) limits_.at(raw(counter)) = UINT64_MAX;
  // The stock tool begins with the node that it found last.
  const std::vector<PortRef> ports = options.ports(snapshot.graph());
  for (const NodeIndex node : options.nodes.in(snapshot.graph())) {
    const std::span own(std::ranges::lower_bound(ports, node, {}, &PortRef::node),
                        std::ranges::upper_bound(ports, node, {}, &PortRef::node));
    if (!own.empty()) add_node(own);
  }
}

ErrorReport::Row ErrorReport::judge(const PortReading& reading) const {
  Row row{reading};
  const auto show = [&](CounterSet counters) {
    for (const Counter counter : counters) row.shown.push_back(counter);
  };
  if (options_.traffic_only) {
    show(reading.counters.known() & traffic_counters);
    return row;
  }
  const CounterSet nonzero = reading.counters.nonzero();
  for (const CounterSet group : {reported_errors - congestion_counters, congestion_counters}) {
    for (const Counter counter : group) {
      if (reading.counters[counter] <= limits_.at(raw(counter))) continue;
      row.shown.push_back(counter);
      if (options_.with_details && counter == Counter::rcv_errors) show(nonzero & error_detail_counters);
      if (options_.with_details && counter == Counter::xmit_discards) show(nonzero & discard_detail_counters);
    }
  }
  if (options_.with_traffic && !row.shown.empty()) show(nonzero & traffic_counters);
  return row;
}

void ErrorReport::add_node(std::span<const PortRef> ports) {
  const CounterSweep& sweep = snapshot_.counters.value();
  const Graph& graph = snapshot_.graph();
  std::vector<const PortReading*> readings;
  size_t failed = 0;
  for (const PortRef port : ports) {
    const PortReading* reading = sweep.find(port);
    if (reading != nullptr) readings.push_back(reading);
    if (reading == nullptr && sweep.failure_at(graph.end_port(port)) != nullptr) ++failed;
  }
  // The stock tool counts a port that it asked in vain as checked, and asks a silent node for its capabilities too.
  ++nodes_checked_;
  ports_checked_ += readings.size() + failed;
  failed_queries_ += failed + (readings.empty() && failed != 0 ? 1 : 0);
  if (readings.empty()) return;

  const size_t rows_before = rows_.size();
  if (graph.node(ports.front().node).is_switch() && !options_.traffic_only) {
    Row sum = judge(sum_of_readings(readings));
    if (sum.shown.empty()) {
      ports_checked_ -= readings.front()->port.port == 0 ? 1 : 0;
      return;
    }
    rows_.push_back(std::move(sum));
  }
  for (const PortReading* reading : readings) {
    Row row = judge(*reading);
    if (row.shown.empty()) continue;
    rows_.push_back(std::move(row));
    bad_ports_ += options_.traffic_only ? 0 : 1;
  }
  bad_nodes_ += !options_.traffic_only && rows_.size() != rows_before ? 1 : 0;
}

void ErrorReport::write_row(Output& out, const Row& row) const {
  const PortRef port = row.reading.port;
  const Node& node = snapshot_.graph().node(port.node);
  out.print("   GUID {:#x} port {}:", raw(options_.traffic_only ? node.guid() : row.reading.guid),
            port.port == all_ports ? "ALL" : std::to_string(port.port));
  for (const Counter counter : row.shown) {
    const uint64_t count = row.reading.counters[counter];
    const bool has_unit = traffic_counters.contains(counter) || row.reading.wide.contains(counter);
    out.print(" [{} == {}]", to_string(counter), has_unit ? with_binary_unit(counter, count) : std::to_string(count));
  }
  for (const Counter counter : row.reading.counters.unbelievable()) {
    out.print(" (the 64-bit {} is not believable)", to_string(counter));
  }
  out.write("\n");
  if (!options_.with_links || port.port == all_ports || !node.ports[port.port].info) return;
  out.print("       Link info: {:6}{} =={}==>  {}\n", raw(node.lid(port.port)),
            link_text_parts::numbers(node, port.port), link_text_parts::state(node, port.port),
            link_text_parts::far_end(snapshot_.graph(), port, names_, true));
}

void ErrorReport::write_text(Output& out) const {
  std::optional<NodeIndex> headed;
  for (const Row& row : rows_) {
    const Node& node = snapshot_.graph().node(row.reading.port.node);
    if (std::exchange(headed, row.reading.port.node) != row.reading.port.node) {
      const Guid guid = options_.traffic_only ? node.guid() : row.reading.guid;
      out.print("{} for {}\"{}\"\n", options_.traffic_only ? "Data Counters" : "Errors",
                options_.traffic_only || node.is_switch() ? fmt::format("{:#x} ", raw(guid)) : "",
                name_of(node, names_));
    }
    write_row(out, row);
  }
  out.print("\n## Summary: {} nodes checked, {} bad nodes found\n", nodes_checked_, bad_nodes_);
  out.print("##          {} ports checked, {} ports have errors beyond threshold\n", ports_checked_, bad_ports_);
  out.write("## Thresholds: ");
  for (const auto& [counter, limit] : options_.thresholds) {
    out.print("[{} = {}]", to_string(counter), limit ? std::to_string(*limit) : "off");
  }
  out.write("\n");
  if (failed_queries_ != 0) out.print("##          {} PMA query failures\n", failed_queries_);
  out.write("## Suppressed:");
  for (const Counter counter : options_.suppressed) out.print(" {}", to_string(counter));
  out.write("\n");
}

void ErrorReport::write_json(JsonWriter& json) const {
  const Graph& graph = snapshot_.graph();
  json.member("complete", snapshot_.complete());
  json.member("bad_nodes", bad_nodes_);
  json.member("bad_ports", bad_ports_);
  {
    const auto ports = json.key("ports").array();
    for (const Row& row : rows_) {
      if (row.reading.port.port == all_ports) continue;
      const auto entry = json.object();
      write_members(json, LinkEnd::at(graph, row.reading.port, names_));
      const auto peer = graph.port(row.reading.port).peer;
      ibx::write_json(json.key("peer"), peer ? std::optional(LinkEnd::at(graph, *peer, names_)) : std::nullopt);
      const auto counters = json.key("counters").object();
      for (const Counter counter : row.shown) json.member(to_string(counter), row.reading.counters[counter]);
    }
  }
  write_json_failures(json, snapshot_, names_);
}

}  // namespace ibx
