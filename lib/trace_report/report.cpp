#include "trace_report/report.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "model/analysis/port_use.h"
#include "model/cables.h"

namespace ibx::trace {
namespace {

// Below this a link has room to spare.
constexpr double heavy_load = 0.5;
// Management traffic alone stays far below this.
constexpr double idle_load = 0.01;

// Sums the errors that cost a job packets. Other error counters also rise with every reboot.
uint64_t harmful_errors(const HopFacts& hop) {
  uint64_t sum = 0;
  for (const check::CounterEvidence& one : hop.counters) {
    if (check::physical_error_counters.contains(one.counter) || one.counter == Counter::xmit_discards) sum += one.value;
  }
  return sum;
}

// A way in which a hop can stand out: by the highest score above zero.
struct HopRanking {
  double (*score)(const HopFacts&);
  std::string_view why;
};

constexpr auto hop_rankings = std::to_array<HopRanking>({
    {[](const HopFacts& hop) { return static_cast<double>(hop.new_errors.value_or(0)); }, "its errors rose most"},
    {[](const HopFacts& hop) { return hop.stalled.value_or(0); }, "its sender was stalled longest in the interval"},
    {[](const HopFacts& hop) { return hop.waits_per_second.value_or(0); }, "its sender waited most in the interval"},
    {[](const HopFacts& hop) { return hop.load >= heavy_load ? hop.load.value_or(0) : 0; }, "it has the highest load"},
    {[](const HopFacts& hop) { return static_cast<double>(harmful_errors(hop)); }, "it has the most errors"},
    {[](const HopFacts& hop) { return static_cast<double>(hop.wait.value_or(0)); }, "its sender has waited most"},
});

std::optional<PortState> lower_state(const Graph& graph, const routing::Hop& hop) {
  std::optional<PortState> lowest;
  for (const PortRef end : {hop.from, hop.to.value_or(hop.from)}) {
    const auto& info = graph.port(end).info;
    const PortState state = info ? info->get(PortInfo::state) : PortState::no_change;
    if (state != PortState::no_change) lowest = std::min(state, lowest.value_or(state));
  }
  return lowest;
}

}  // namespace

std::optional<uint64_t> HopFacts::errors() const {
  uint64_t sum = 0;
  for (const check::CounterEvidence& one : counters) sum += one.value;
  return has_both_readings || sum != 0 ? std::optional(sum) : std::nullopt;
}

std::optional<WorstHop> worst_of(std::span<const HopFacts> hops) {
  if (hops.empty()) return std::nullopt;
  const auto place_of = [&](auto hop) { return static_cast<size_t>(hop - hops.begin()); };
  const auto accused = std::ranges::min_element(
      hops, {}, [](const HopFacts& hop) { return hop.finding != nullptr ? hop.finding->kind : check::Kind::count; });
  if (accused->finding != nullptr) return WorstHop{place_of(accused), accused->finding->problem};
  for (const HopRanking& ranking : hop_rankings) {
    const auto highest = std::ranges::max_element(hops, {}, ranking.score);
    const auto lowest = std::ranges::min_element(hops, {}, ranking.score);
    if (ranking.score(*highest) > ranking.score(*lowest)) {
      return WorstHop{place_of(highest), std::string(ranking.why)};
    }
  }
  if (!std::ranges::all_of(hops, [](const HopFacts& hop) { return hop.rate.known(); })) return std::nullopt;
  const auto speed = [](const HopFacts& hop) { return hop.rate.data_bits_per_second(); };
  const auto [slowest, fastest] = std::ranges::minmax_element(hops, {}, speed);
  if (speed(*slowest) == speed(*fastest)) return std::nullopt;
  return WorstHop{place_of(slowest), "it is the slowest"};
}

LinkEnd TraceReport::destination_of(const TracedPath& traced) const {
  LinkEnd end = traced.to ? end_at(*traced.to) : LinkEnd();
  end.lid = is_unicast(traced.lid) ? std::optional(traced.lid) : std::nullopt;
  return end;
}

const PortReading* TraceReport::reading_of(PortRef port) const {
  return snapshot_.counters ? snapshot_.counters->find(snapshot_.graph().counted_port(port)) : nullptr;
}

void TraceReport::add_counters(HopFacts& facts, PortRef port) const {
  const PortReading* reading = reading_of(port);
  if (reading == nullptr || !reading->counters.known().contains(Counter::symbol_errors)) {
    facts.has_both_readings = false;
    return;
  }
  const PortDelta* delta = find_delta(deltas_, reading->port);
  if (delta != nullptr) facts.new_errors = facts.new_errors.value_or(0);
  for (const Counter counter : reading->counters.nonzero() & error_counters) {
    const std::optional<uint64_t> gained = delta != nullptr ? delta->gained.get(counter) : std::nullopt;
    facts.counters.push_back({end_at(port), counter, reading->counters[counter], std::nullopt, gained,
                              reading->counters.saturated().contains(counter)});
    if (gained) facts.new_errors = facts.new_errors.value_or(0) + *gained;
  }
}

void TraceReport::add_cable_end(HopFacts& facts, PortRef port) const {
  const std::optional<PortFacts> read = ibx::facts_of(snapshot_, port, earlier_);
  if (!read || !hardware_limits_) return;
  facts.cable_ends.emplace_back(end_at(port), JudgedPort{*read, troubles_of(*read, *hardware_limits_)});
}

HopFacts TraceReport::facts_of(const routing::Hop& hop) const {
  const Graph& graph = snapshot_.graph();
  HopFacts facts{end_at(hop.from), hop.to ? std::optional(end_at(*hop.to)) : std::nullopt,
                 hop.to ? rate_of(graph, {hop.from, *hop.to}) : graph.rate(hop.from), lower_state(graph, hop)};
  facts.has_both_readings = hop.to.has_value();
  add_counters(facts, hop.from);
  if (hop.to) add_counters(facts, *hop.to);
  add_cable_end(facts, hop.from);
  if (hop.to) add_cable_end(facts, *hop.to);
  if (!facts.has_both_readings && facts.new_errors == 0U) facts.new_errors.reset();
  for (const PortRef end : {hop.from, hop.to.value_or(hop.from)}) {
    const auto place = finding_at_.find(end);
    if (place == finding_at_.end()) continue;
    const check::Finding* finding = &verdict_.findings[place->second];
    // A dead end is the fault of a forwarding table, not of this cable.
    if (finding->kind == check::Kind::dead_end) continue;
    if (facts.finding == nullptr || finding->kind < facts.finding->kind) facts.finding = finding;
  }

  const PortReading* sender = reading_of(hop.from);
  if (sender == nullptr) return facts;
  facts.wait = sender->counters.get(Counter::xmit_wait);
  facts.wait_is_full = sender->counters.saturated().contains(Counter::xmit_wait);
  const PortDelta* delta = find_delta(deltas_, sender->port);
  if (delta == nullptr) return facts;
  facts.waits_per_second = delta->per_second(Counter::xmit_wait);
  facts.stalled = stalled_share(graph, *delta);
  facts.bytes_per_second = delta->per_second(Counter::xmit_data);
  const LinkRate capacity =
      graph.node(hop.from.node).is_switch() ? facts.rate : graph.node(hop.from.node).summed_rate(hop.from.port);
  if (facts.bytes_per_second && capacity.known()) {
    facts.load = std::min(1.0, *facts.bytes_per_second * 8 / capacity.data_bits_per_second());
  }
  return facts;
}

std::vector<HopFacts> TraceReport::facts_of(const routing::Path& path) const {
  std::vector<HopFacts> all;
  for (const routing::Hop& hop : path.hops) all.push_back(facts_of(hop));
  return all;
}

std::vector<SharedLink> TraceReport::shared_links() const {
  const Graph& graph = snapshot_.graph();
  std::vector<SharedLink> links;
  for (const auto& [exit, routes] : survey_.routes_by_exit) {
    const std::optional<PortRef> peer = graph.port(exit).peer;
    if (routes < 2 || !peer || !graph.node(exit.node).is_switch() || !graph.node(peer->node).is_switch()) continue;
    links.push_back({{exit, peer}, routes});
  }
  std::ranges::stable_sort(links, std::greater(), &SharedLink::routes);
  return links;
}

std::vector<routing::Hop> TraceReport::troubled_links() const {
  const Graph& graph = snapshot_.graph();
  const std::vector<PortRef> crossed = survey_.crossed_ports(graph);
  std::set<PortRef> listed;
  std::vector<routing::Hop> links;
  for (const check::Finding& finding : verdict_.findings) {
    for (const check::PlaceEnd* end : finding.ends()) {
      const std::optional<PortRef> port = end->ref();
      if (!port || !std::ranges::binary_search(crossed, *port) || finding.kind == check::Kind::thin_trunk) continue;
      const routing::Hop hop{*port, graph.port(*port).peer};
      if (facts_of(hop).finding != nullptr && listed.insert(std::min(*port, hop.to.value_or(*port))).second)
        links.push_back(hop);
    }
  }
  return links;
}

std::vector<routing::Hop> TraceReport::busy_trunks() const {
  const Graph& graph = snapshot_.graph();
  std::multimap<double, routing::Hop, std::greater<>> by_load;
  for (const PortRef port : survey_.crossed_ports(graph)) {
    const std::optional<PortRef> peer = graph.port(port).peer;
    const PortDelta* delta = find_delta(deltas_, port);
    if (delta == nullptr || !peer || !graph.node(port.node).is_switch() || !graph.node(peer->node).is_switch())
      continue;
    if (const auto load = use_of(graph, *delta).load; load >= idle_load)
      by_load.emplace(*load, routing::Hop{port, peer});
  }
  std::vector<routing::Hop> trunks;
  for (const auto& [load, hop] : by_load) trunks.push_back(hop);
  return trunks;
}

size_t TraceReport::cable_count() const {
  const Cables cables(snapshot_.graph());
  std::set<const Cable*> crossed;
  for (const PortRef port : survey_.crossed_ports(snapshot_.graph())) crossed.insert(cables.at(port));
  crossed.erase(nullptr);
  return crossed.size();
}

std::optional<bool> TraceReport::adaptive_routing_at(NodeIndex node) const {
  const SwitchTables* own = snapshot_.tables.value().find(node);
  return own != nullptr ? own->adaptive_routing : false;
}

bool TraceReport::is_routed_adaptively(const routing::Path& path) const {
  return std::ranges::any_of(path.hops,
                             [this](const routing::Hop& hop) { return adaptive_routing_at(hop.from.node) == true; });
}

std::vector<std::string> TraceReport::notes() const {
  std::set<NodeIndex> senders;
  for (const auto& [exit, routes] : survey_.routes_by_exit) senders.insert(exit.node);
  std::vector<std::string> adaptive, unsure, all;
  for (const NodeIndex node : senders) {
    const std::optional<bool> is_on = adaptive_routing_at(node);
    if (is_on != false) (is_on ? adaptive : unsure).push_back(to_string(end_at({node, 0})));
  }
  if (!adaptive.empty()) {
    all.push_back(
        fmt::format("adaptive routing is on at {}, so the table shows only one of the possible paths; the cables of "
                    "all shortest ones are judged",
                    some_of(std::move(adaptive))));
  }
  if (!unsure.empty()) {
    all.push_back(fmt::format("{} did not say whether adaptive routing is on; if it is, traffic can take other paths",
                              some_of(std::move(unsure))));
  }
  const std::vector<SelectedHost>& hosts = selection_.hosts;
  if (std::ranges::any_of(hosts, [&](const SelectedHost& host) { return host.size() != hosts.front().size(); })) {
    all.emplace_back("the ends differ in their number of ports, so not every port has just one counterpart");
  }
  return all;
}

}  // namespace ibx::trace
