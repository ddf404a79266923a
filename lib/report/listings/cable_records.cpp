// Cables for programs: JSON and CSV.
#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "formats/csv.h"
#include "report/listings/cable_report.h"

namespace ibx {
namespace {

void write_rates(JsonWriter& json, const ErrorRates& rates) {
  json.member("raw_ber", rates.raw);
  json.member("effective_ber", rates.effective);
  json.member("symbol_ber", rates.symbol);
}

void write_counts(JsonWriter& json, const std::optional<ErrorRates>& rates) {
  json.member("symbol_errors", rates ? rates->symbol_errors : std::nullopt);
  json.member("effective_errors", rates ? std::optional(rates->effective_errors) : std::nullopt);
  json.member("bits", rates ? std::optional(rates->bits) : std::nullopt);
  json.member("seconds", rates ? std::optional(rates->seconds) : std::nullopt);
}

void write_module(JsonWriter& json, const std::optional<Module>& module) {
  if (!module) return json.value(nullptr);
  const auto object = json.object();
  json.member("type", module->type);
  write_text_or_null(json, "vendor", module->vendor);
  write_text_or_null(json, "part", module->part);
  write_text_or_null(json, "revision", module->revision);
  write_text_or_null(json, "serial", module->serial);
  write_text_or_null(json, "firmware", module->firmware);
  json.member("metres", module->metres);
  json.member("nanometres", module->nanometres);
  json.member("lanes_unknown", module->lanes_unknown);
  for (const GaugeKind& kind : gauge_kinds) {
    const Gauge& gauge = *module.*kind.gauge;
    if (!kind.has_lanes) {
      json.member(kind.key, gauge.highest());
      continue;
    }
    json.list(kind.key, gauge.values);
  }
  const auto all_limits = json.key("limits").object();
  for (const GaugeKind& kind : gauge_kinds) {
    const std::optional<Range>& limits = (*module.*kind.gauge).limits;
    if (!limits) continue;
    const auto range = json.key(kind.key).object();
    json.member("low", limits->low);
    json.member("high", limits->high);
  }
}

template <typename Number>
std::string csv_number(std::optional<Number> number) {
  return number ? fmt::format("{}", *number) : "";
}

constexpr std::array csv_end_titles{"name",          "guid",       "port",      "type",    "vendor",       "part",
                                    "revision",      "serial",     "metres",    "celsius", "lowest_rx_mw", "raw_ber",
                                    "effective_ber", "symbol_ber", "last_down", "trouble"};

std::array<std::string, csv_end_titles.size()> csv_cells(const LinkEnd& end, const JudgedPort& port,
                                                         const ErrorRates& rates) {
  const Module module = port.module.value_or(Module());
  // Not in dBm, whose minus sign a cautious importer would make text of.
  const std::optional<double> light = module.rx_dbm.lowest();
  std::vector<std::string> troubles;
  for (const Trouble& trouble : port.troubles) troubles.push_back(trouble.text);
  return {end.name.value_or(""),
          end.guid ? to_string(*end.guid) : "",
          csv_number(end.port),
          std::string(module.type),
          module.vendor,
          module.part,
          module.revision,
          module.serial,
          csv_number(module.metres),
          csv_number(module.celsius.highest()),
          light ? fmt::format("{:.3f}", std::pow(10, *light / 10)) : "",
          csv_number(rates.raw),
          csv_number(rates.effective),
          csv_number(rates.symbol),
          port.last_down,
          join(troubles, "; ")};
}

}  // namespace

void write_text_or_null(JsonWriter& json, std::string_view name, std::string_view text) {
  json.member(name, text.empty() ? std::nullopt : std::optional(text));
}

void write_members(JsonWriter& json, const PortFacts& port, const ErrorRates& rates,
                   std::span<const Trouble> troubles) {
  write_rates(json, rates);
  write_counts(json, port.since_clear);
  write_text_or_null(json, "last_down", port.last_down);
  write_module(json.key("module"), port.module);
  const auto list = json.key("troubles").array();
  for (const Trouble& trouble : troubles) json.value(trouble.text);
}

void CableReport::write_json(JsonWriter& json) const {
  const auto ports = json.key("ports").array();
  for (const JudgedCable& cable : cables_) {
    for (const JudgedPort& end : cable.ends) write_port(json, end);
  }
}

void CableReport::write_port(JsonWriter& json, const JudgedPort& port) const {
  const auto object = json.object();
  const std::optional<PortRef> peer = snapshot_.graph().port(port.port).peer;
  write_members(json, end_at(port.port));
  ibx::write_json(json.key("peer"), peer ? std::optional(end_at(peer)) : std::nullopt);
  write_members(json, port, rates_of(port), port.troubles);
  if (shows_recent_) {
    {
      const auto gained = json.key("gained").object();
      write_counts(json, port.recent);
    }
    const auto since_clear = json.key("since_clear").object();
    write_rates(json, port.since_clear.value_or(ErrorRates()));
  }
  const PortDetails* details = details_of(port.port);
  if (details == nullptr) return;
  json.member("fec", details->operation ? std::optional(fec_name(*details->operation)) : std::nullopt);
  json.member("advice", details->advice ? std::optional(advice_in(*details->advice)) : std::nullopt);
  const auto bins = json.key("histogram").array();
  for (const HistogramBin& bin : histogram_of(*details)) {
    const auto entry = json.object();
    json.member("fewest_errors", bin.fewest_errors);
    json.member("most_errors", bin.most_errors);
    json.member("codewords", bin.codewords);
  }
}

void CableReport::write_csv_titles(Output& out) {
  std::vector<std::string> titles{"via"};
  for (const std::string_view prefix : {"", "peer_"}) {
    for (const std::string_view title : csv_end_titles) titles.push_back(fmt::format("{}{}", prefix, title));
  }
  write_csv_row(out, titles);
}

void CableReport::write_csv_rows(Output& out) const {
  const JudgedPort unread{};
  for (const JudgedCable& cable : cables_) {
    std::vector<std::string> row{snapshot_.via};
    for (const std::optional<PortRef> port : {std::optional(cable.near), cable.far}) {
      const auto found = std::ranges::find_if(cable.ends, [port](const JudgedPort& end) { return end.port == port; });
      const JudgedPort& end = found != cable.ends.end() ? *found : unread;
      std::ranges::move(csv_cells(end_at(port), end, rates_of(end)), back_inserter(row));
    }
    write_csv_row(out, row);
  }
}

void write_json_unsupported(JsonWriter& json, const Snapshot& snapshot, const NodeNameMap& names) {
  const auto list = json.key("not_supported").array();
  if (!snapshot.hardware) return;
  for (const NodeHardware& node : snapshot.hardware->nodes) {
    if (node.unsupported.empty()) continue;
    const LinkEnd end = LinkEnd::at(snapshot.graph(), {node.node, 0}, names);
    const auto object = json.object();
    json.member("guid", end.guid);
    json.member("name", end.name);
    json.member("reason", node.unsupported);
  }
}

}  // namespace ibx
