#include "page/map_json.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "base/si_units.h"
#include "base/text.h"
#include "model/analysis/cable_facts.h"
#include "model/analysis/node_facts.h"
#include "model/analysis/port_use.h"
#include "page/grids.h"

namespace ibx::page {
namespace {

// One value, or one for each lane.
using Fact = std::vector<std::string>;

constexpr auto node_fact_names = std::to_array<std::string_view>({"Model", "Firmware", "Node's serial"});
constexpr auto port_fact_names = std::to_array<std::string_view>({"LID", "Errors", "Sent", "Load", "Stalled"});
constexpr auto cable_fact_names = std::to_array<std::string_view>({"Bit error rate", "Last down", "Module", "Serial"});

// A module's supply and bias would add a fifth to a large page. Its findings give them when they are out of range.
constexpr std::array shown_gauges{gauge_kinds[0], gauge_kinds[2], gauge_kinds[3]};
static_assert(shown_gauges[0].key == "celsius" && shown_gauges[1].key == "rx_dbm" && shown_gauges[2].key == "tx_dbm");

Fact share_fact(std::optional<double> share) { return share ? Fact{share_text(*share)} : Fact(); }

std::string module_text(const Module& module) {
  std::string text(trim(module.vendor + " " + module.part));
  text += fmt::format("{}{}", text.empty() ? "" : ", ", module.type);
  return module.metres ? fmt::format("{}, {:g} m", text, *module.metres) : text;
}

void add_cable_facts(std::vector<Fact>& facts, const PortFacts& port) {
  const std::optional<ErrorRates>& rates = port.recent ? port.recent : port.since_clear;
  facts.push_back(rates ? Fact{"raw " + rate_text(rates->raw), "effective " + rate_text(rates->effective),
                               "symbol " + rate_text(rates->symbol)}
                        : Fact());
  facts.push_back({port.last_down});
  if (!port.module) return;
  facts.push_back({module_text(*port.module)});
  facts.push_back({port.module->serial});
  for (const GaugeKind& kind : shown_gauges) {
    Fact& lanes = facts.emplace_back();
    for (const double value : ((*port.module).*kind.gauge).values) {
      lanes.push_back(fmt::format("{:.{}f}", value, kind.decimals));
    }
  }
}

class MapWriter {
 public:
  MapWriter(JsonWriter& json, const FabricMap& map, const check::Evidence& evidence)
      : json_(json), map_(map), evidence_(evidence) {
    const Snapshot* earlier = evidence.run.earlier;
    if (earlier != nullptr && earlier->counters && snapshot_.counters) {
      deltas_ = deltas_between(*earlier->counters, *snapshot_.counters);
    }
    place_of("");
  }

  void write() {
    const auto object = json_.object();
    json_.list("nodes", map_.nodes, [this](const MapNode& node) { write_node(node); });
    json_.list("cables", map_.cables, [this](const MapCable& cable) { write_cable(cable); });
    json_.list("use", std::span(map_.cables).first(deltas_.empty() ? 0 : map_.cables.size()),
               [this](const MapCable& cable) { write_use(cable); });
    json_.list("marks", map_.marks, [this](const Marks& marks) {
      const auto both = json_.array();
      write_values(marks.cables);
      write_values(marks.switches);
    });
    json_.list("sections", grids_of(map_, evidence_), [this](const GridSection& section) { write_section(section); });
    std::vector<std::string> names(port_fact_names.begin(), port_fact_names.end());
    names.insert(names.end(), cable_fact_names.begin(), cable_fact_names.end());
    for (const GaugeKind& kind : shown_gauges) names.push_back(fmt::format("{}, {}", kind.name, kind.unit));
    json_.list("endFacts", names);
    json_.list("nodeFacts", node_fact_names);
    json_.list("texts", texts_);
  }

 private:
  template <typename Values>
  void write_values(const Values& values) {
    const auto list = json_.array();
    for (const auto& value : values) json_.value(value);
  }

  size_t place_of(const std::string& text) {
    const auto [entry, is_new] = places_.try_emplace(text, texts_.size());
    if (is_new) texts_.emplace_back(entry->first);
    return entry->second;
  }

  void write_facts(std::vector<Fact> facts) {
    while (!facts.empty() && facts.back().empty()) facts.pop_back();
    const auto list = json_.array();
    for (const Fact& fact : facts) {
      if (fact.size() <= 1) {
        json_.value(fact.empty() ? 0 : place_of(fact.front()));
        continue;
      }
      const auto lanes = json_.array();
      for (const std::string& lane : fact) json_.value(place_of(lane));
    }
  }

  // The node's own first, then those of its other chips and its ports.
  [[nodiscard]] std::string guids_of(const MapNode& node) const {
    std::vector<std::string> guids;
    const auto add = [&guids](Guid guid) {
      if (guid != Guid{} && std::ranges::count(guids, to_string(guid)) == 0) guids.push_back(to_string(guid));
    };
    add(node.end.guid.value_or(Guid{}));
    if (!node.end.index) return join(guids, " ");
    for (const NodeIndex chip : evidence_.cables.chips_of(*node.end.index)) {
      const Node& found = evidence_.graph.node(chip);
      add(found.known_guid().value_or(Guid{}));
      for (const Port& port : std::span(found.ports).first(found.is_switch() ? 1 : found.ports.size())) add(port.guid);
    }
    return join(guids, " ");
  }

  void write_node(const MapNode& node) {
    if (node.cables.empty()) return json_.value(0);
    const auto entry = json_.array();
    json_.value(node.label);
    json_.value(node.end.name == node.label ? "" : node.end.name.value_or(""));
    json_.value(guids_of(node));
    json_.value(raw(node.state));
    json_.value(node.tier != 0 ? 1 : 0);
    json_.value(node.end.index ? 1 : 0);
    const auto facts = node.end.index && snapshot_.hardware ? node_facts_of(snapshot_, *node.end.index) : std::nullopt;
    write_facts(facts ? std::vector<Fact>{{facts->model}, {facts->firmware}, {facts->serial}} : std::vector<Fact>());
  }

  // The ports that count for one end of a cable: one on each chip of a switch, and one for all planes of an adapter.
  [[nodiscard]] std::vector<PortRef> counting_ports(const MapCable& cable, MapCable::End end) const {
    if (end.node >= evidence_.graph.size() || end.port == 0) return {};
    if (end.port > evidence_.graph.node(end.node).port_count()) return {};
    const PortRef port{end.node, end.port};
    if (cable.link == nullptr && evidence_.cables.at(port) != nullptr) return {};  // they are another cable's
    return evidence_.is_switch(end.node) ? evidence_.cables.socket_of(port)
                                         : std::vector{evidence_.graph.end_port(port)};
  }

  [[nodiscard]] PortUse use_at(std::span<const PortRef> ports) const {
    PortUse worst;
    for (const PortRef port : ports) {
      const PortDelta* delta = find_delta(deltas_, port);
      if (delta == nullptr) continue;
      const PortUse use = use_of(evidence_.graph, *delta);
      worst.load = std::max(worst.load, use.load);
      worst.stalled = std::max(worst.stalled, use.stalled);
    }
    return worst;
  }

  // "Errors" and "Sent".
  void add_counter_facts(std::vector<Fact>& facts, std::span<const PortRef> ports) const {
    Fact errors;
    bool has_errors_read = false;
    std::optional<double> sent;
    for (const PortRef port : ports) {
      const PortReading* reading = snapshot_.counters ? snapshot_.counters->find(port) : nullptr;
      if (reading == nullptr && snapshot_.counters) reading = snapshot_.counters->find_down(port);
      if (reading == nullptr) continue;
      const CounterValues& values = reading->counters;
      const PortDelta* delta = find_delta(deltas_, port);
      has_errors_read = has_errors_read || !(values.known() & error_counters).empty();
      for (const Counter counter : values.nonzero() & error_counters) {
        const uint64_t gained = delta != nullptr ? delta->gained[counter] : 0;
        errors.push_back(fmt::format("{} {}{}{}", to_string(counter), values[counter],
                                     gained != 0 ? fmt::format(" (+{})", gained) : "",
                                     values.saturated().contains(counter) ? " (full)" : ""));
      }
      if (const auto words = values.get(Counter::xmit_data)) {
        sent = sent.value_or(0) + static_cast<double>(*words) * octets_per_data_unit;
      }
    }
    facts.push_back(errors.empty() ? Fact{has_errors_read ? "none" : "not read"} : errors);
    facts.push_back(sent ? Fact{with_si_prefix(*sent, "B")} : Fact());
  }

  [[nodiscard]] std::vector<Fact> end_facts(const MapCable& cable, MapCable::End end) const {
    const std::vector<PortRef> ports = counting_ports(cable, end);
    if (ports.empty()) return {};
    const Lid lid = evidence_.graph.node(end.node).lid(end.port);
    std::vector<Fact> facts{is_unicast(lid) ? Fact{std::to_string(raw(lid))} : Fact()};
    add_counter_facts(facts, ports);
    const PortUse use = use_at(ports);
    facts.push_back(share_fact(use.load));
    facts.push_back(share_fact(use.stalled));
    for (const PortRef port : snapshot_.hardware ? ports : std::vector<PortRef>()) {
      const auto hardware = facts_of(snapshot_, port, evidence_.run.earlier);
      if (!hardware) continue;
      add_cable_facts(facts, *hardware);
      break;
    }
    return facts;
  }

  [[nodiscard]] std::string rate_at(const MapCable& cable) const {
    const auto ports = counting_ports(cable, cable.a);
    LinkRate rate;
    if (!cable.is_missing && !ports.empty()) rate = evidence_.graph.rate(ports.front());
    if (cable.link != nullptr) rate = rate_of(evidence_.graph, *cable.link);
    return rate.known() ? to_string(rate) : "";
  }

  void write_cable(const MapCable& cable) {
    const auto entry = json_.array();
    for (const MapCable::End end : {cable.a, cable.b}) {
      json_.value(end.node);
      json_.value(end.port);
    }
    json_.value(place_of(rate_at(cable)));
    json_.value(raw(cable.state));
    json_.value(cable.is_missing ? 1 : 0);
    write_facts(end_facts(cable, cable.a));
    write_facts(end_facts(cable, cable.b));
  }

  void write_use(const MapCable& cable) {
    const PortUse a = use_at(counting_ports(cable, cable.a)), b = use_at(counting_ports(cable, cable.b));
    const auto entry = json_.array();
    for (const std::optional<double> share : {std::max(a.load, b.load), std::max(a.stalled, b.stalled)}) {
      json_.value(share ? std::optional(std::lround(100 * *share)) : std::nullopt);
    }
  }

  void write_section(const GridSection& section) {
    const auto write_line = [this](const Grid::Line& line) {
      if (line.node) return json_.value(*line.node);
      json_.value(line.label);
    };
    const auto object = json_.object();
    json_.member("title", section.title);
    json_.member("explanation", section.explanation);
    json_.list("grids", section.grids, [&](const Grid& grid) {
      const auto one = json_.object();
      json_.member("title", grid.title);
      json_.list("rows", grid.rows, write_line);
      json_.list("columns", grid.columns, write_line);
      json_.list("cells", grid.cells, [this](const Grid::Cell& cell) {
        for (const size_t number : {cell.row, cell.column, size_t{cell.cable}}) json_.value(number);
      });
    });
  }

  JsonWriter& json_;
  const FabricMap& map_;
  const check::Evidence& evidence_;
  const Snapshot& snapshot_ = evidence_.snapshot;
  std::vector<PortDelta> deltas_;
  std::unordered_map<std::string, size_t> places_;
  std::vector<std::string_view> texts_;  // the keys of places_, in order
};

}  // namespace

void write_map_json(JsonWriter& json, const FabricMap& map, const check::Evidence& evidence) {
  MapWriter(json, map, evidence).write();
}

}  // namespace ibx::page
