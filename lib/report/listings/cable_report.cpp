#include "report/listings/cable_report.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/text.h"
#include "model/naming/host_name.h"
#include "model/tiers.h"
#include "report/table.h"

namespace ibx {
namespace {

constexpr size_t most_unsupported_lines = 8;

std::string or_dash(std::string text) { return text.empty() ? "-" : std::move(text); }

// "58/80": a value, and the limit on the side where trouble usually lies.
std::string against_limit(const Gauge& gauge, bool lowest, int decimals) {
  const std::optional<double> value = lowest ? gauge.lowest() : gauge.highest();
  if (!value) return "-";
  std::string text = fmt::format("{:.{}f}", *value, decimals);
  if (!gauge.limits) return text;
  return fmt::format("{}/{:.{}f}", text, lowest ? gauge.limits->low : gauge.limits->high, decimals);
}

// The module of the worse end, with the higher temperature and the weaker light of both.
Module module_of_cable(const JudgedCable& cable) {
  std::optional<Module> shown;
  for (const JudgedPort& end : cable.ends) {
    if (!end.module) continue;
    if (!shown) shown = end.module;
    if (end.module->celsius.highest() > shown->celsius.highest()) shown->celsius = end.module->celsius;
    const std::optional<double> light = end.module->rx_dbm.lowest();
    if (light && (shown->rx_dbm.values.empty() || light < shown->rx_dbm.lowest())) shown->rx_dbm = end.module->rx_dbm;
  }
  return shown.value_or(Module());
}

bool is_troubled(const JudgedCable& cable) { return !cable.ends.front().troubles.empty(); }

}  // namespace

std::vector<PortRef> CableChoice::ends_in(const Graph& graph) const {
  const Cables cables(graph);
  std::set<PortRef> ends;
  for (const NodeIndex node : nodes.in(graph)) {
    for (unsigned number = 1; number <= graph.node(node).port_count(); ++number) {
      const PortRef own{node, static_cast<PortNumber>(number)};
      if (port ? own.port != *port : !graph.node(node).is_linked(own.port)) continue;
      for (const PortRef plane : cables.socket_of(own)) ends.insert({plane, graph.port(plane).peer.value_or(plane)});
    }
  }
  return {ends.begin(), ends.end()};
}

CableReport::CableReport(const Snapshot& snapshot, const Snapshot* earlier, const HardwareLimits& limits,
                         const NodeNameMap& names, const CableChoice& choice)
    : snapshot_(snapshot),
      ends_(snapshot.graph(), names),
      plugged_(snapshot.graph()),
      shows_recent_(earlier != nullptr) {
  if (!snapshot.hardware) return;
  const Graph& graph = snapshot.graph();
  const bool takes_all = choice.nodes.takes_all();
  const std::vector<PortRef> chosen = takes_all ? std::vector<PortRef>() : choice.ends_in(graph);
  const auto is_chosen = [&](PortRef end) { return takes_all || std::ranges::binary_search(chosen, end); };
  const std::vector<unsigned> tiers = find_tiers(graph);
  // A cable is listed from its switch, and between switches from the lower tier. Tiers are unknown when only some nodes
  // were read, so the chosen node comes first then.
  const auto rank = [&](PortRef end) {
    const Node& node = graph.node(end.node);
    const unsigned tier = takes_all ? tiers[end.node] : choice.nodes.takes(node) ? 0 : 1;
    return std::tuple(!node.is_switch(), tier, node.guid(), end.port);
  };
  std::map<PortRef, size_t> places;
  for (const PortHardware& read : snapshot.hardware->ports) {
    if (!is_chosen(read.port)) continue;
    const Cable* cable = plugged_.at(read.port);
    const auto [place, is_new] = places.try_emplace(cable != nullptr ? cable->a() : read.port, cables_.size());
    if (is_new) cables_.emplace_back();
    JudgedPort end{facts_of(snapshot, read.port, earlier).value_or(PortFacts())};
    end.troubles = troubles_of(end, limits);
    cables_[place->second].ends.push_back(std::move(end));
  }
  for (JudgedCable& cable : cables_) {
    std::ranges::sort(cable.ends, [&](const JudgedPort& a, const JudgedPort& b) {
      return badness_of(a) != badness_of(b) ? badness_of(a) > badness_of(b) : rank(a.port) < rank(b.port);
    });
    cable.near = cable.ends.front().port;
    cable.far = graph.port(cable.near).peer;
    if (cable.far && rank(*cable.far) < rank(cable.near)) std::swap(cable.near, *cable.far);
  }
  for (const Cable& cable : plugged_.all()) {
    if (!cable.is_internal && is_chosen(cable.a()) && !places.contains(cable.a())) ++unread_;
  }
  put_worst_first();
}

CableReport::Badness CableReport::badness_of(const JudgedPort& end) const {
  const ErrorRates rates = rates_of(end);
  const int trouble = end.troubles.empty() ? 0 : 256 - raw(end.troubles.front().kind);
  return {trouble, rates.symbol.value_or(0), rates.effective.value_or(0), rates.raw.value_or(0)};
}

void CableReport::put_worst_first() {
  struct Ranked {
    Badness badness;
    std::string name;
    JudgedCable* cable;
  };
  std::vector<Ranked> ranked;
  for (JudgedCable& cable : cables_) {
    ranked.push_back({badness_of(cable.ends.front()), to_string(end_at(cable.near)), &cable});
  }
  std::ranges::stable_sort(ranked, [](const Ranked& a, const Ranked& b) {
    return a.badness != b.badness ? a.badness > b.badness : naturally_before(a.name, b.name);
  });
  std::vector<JudgedCable> sorted;
  for (const Ranked& each : ranked) sorted.push_back(std::move(*each.cable));
  cables_ = std::move(sorted);
}

ErrorRates CableReport::rates_of(const PortFacts& port) const {
  return (shows_recent_ ? port.recent : port.since_clear).value_or(ErrorRates());
}

LinkEnd CableReport::end_at(std::optional<PortRef> port) const {
  LinkEnd end = port ? ends_.at(*port) : LinkEnd();
  // Nodes that were not read may have that name too.
  end.shares_name |= snapshot_.topology.coverage == Coverage::part && is_factory_description(end.name.value_or(""));
  return end;
}

const PortDetails* CableReport::details_of(PortRef port) const {
  if (!snapshot_.hardware) return nullptr;
  const auto found = std::ranges::find(snapshot_.hardware->details, port, &PortDetails::port);
  return found == snapshot_.hardware->details.end() ? nullptr : &*found;
}

void CableReport::write_verdict(Output& out) const {
  out.print("{}: {} read, {} outside a limit{}; rates are {}\n", without_controls(snapshot_.via),
            count_of(cables_.size(), "cable"), std::ranges::count_if(cables_, is_troubled),
            unread_text(snapshot_, unread_),
            shows_recent_ ? "of the interval" : "since the counters were last cleared");
}

void CableReport::write_table(Output& out, size_t most_untroubled) const {
  write_verdict(out);
  constexpr Align right = Align::right;
  TextTable table(out, {{"PORT"},
                        {"PEER"},
                        {"RAW", right},
                        {"EFFECTIVE", right},
                        {"SYMBOL", right},
                        {"LAST DOWN"},
                        {"VENDOR"},
                        {"PART"},
                        {"SERIAL"},
                        {"M", right},
                        {"C/MAX", right},
                        {"RX DBM/MIN", right},
                        {"NOTE"}});
  size_t untroubled = 0;
  for (const JudgedCable& cable : cables_) {
    if (!is_troubled(cable) && ++untroubled > most_untroubled) continue;
    const auto worst = [&](std::optional<double> ErrorRates::*kind) {
      std::optional<double> highest;
      for (const JudgedPort& end : cable.ends) highest = std::max(highest, rates_of(end).*kind);
      return rate_text(highest);
    };
    const Module module = module_of_cable(cable);
    std::vector<std::string> notes;
    for (const JudgedPort& end : cable.ends) {
      if (end.troubles.empty()) continue;
      std::vector<std::string> texts;
      for (const Trouble& trouble : end.troubles) texts.push_back(trouble.text);
      notes.push_back(fmt::format("at {}: {}", to_string(end_at(end.port).node()), join(texts, "; ")));
    }
    const Style style = notes.empty() ? Style::plain : Style::bad;
    const PortRef first = cable.ends.front().port;
    const auto is_on_first_side = [&](const JudgedPort& end) {
      return std::ranges::count(plugged_.socket_of(first), end.port) != 0;
    };
    if (std::ranges::all_of(cable.ends, is_on_first_side))
      notes.push_back("read only at " + to_string(end_at(first).node()));
    if (std::ranges::any_of(cable.ends,
                            [](const JudgedPort& end) { return end.module && end.module->lanes_unknown; })) {
      notes.emplace_back("its lanes in the module are not known");
    }
    const auto went_down = std::ranges::find_if(cable.ends, [](const auto& end) { return !end.last_down.empty(); });
    table.add({{to_string(end_at(cable.near)), style},
               {to_string(end_at(cable.far)), style},
               {worst(&ErrorRates::raw)},
               {worst(&ErrorRates::effective)},
               {worst(&ErrorRates::symbol)},
               {went_down == cable.ends.end() ? "-" : went_down->last_down},
               {or_dash(module.vendor)},
               {or_dash(module.part)},
               {or_dash(module.serial)},
               {module.metres ? fmt::format("{:g}", *module.metres) : "-"},
               {against_limit(module.celsius, false, 0)},
               {against_limit(module.rx_dbm, true, 1)},
               {join(notes, "; "), style}});
  }
  if (!cables_.empty()) table.print();
  write_rows_left_out(out, untroubled, most_untroubled);
}

std::string unread_text(const Snapshot& snapshot, size_t unread) {
  const size_t failures = snapshot.failures().size();
  return (unread == 0 ? "" : fmt::format(", {} not read", unread)) +
         (failures == 0 ? "" : "; INCOMPLETE, " + count_of(failures, "failure"));
}

void write_rows_left_out(Output& out, size_t untroubled, size_t most) {
  if (untroubled > most) out.print("and {} more within their limits, which --all lists\n", untroubled - most);
}

std::string summary_of(const PortFacts& port) {
  const ErrorRates rates = port.recent.value_or(port.since_clear.value_or(ErrorRates()));
  std::string text = fmt::format("{}raw {}, effective {}, symbol {}", port.recent ? "recent " : "",
                                 rate_text(rates.raw), rate_text(rates.effective), rate_text(rates.symbol));
  if (!port.module) return text;
  const Module& module = *port.module;
  text += fmt::format("; {} {} {}", module.vendor, module.part, module.serial);
  if (const auto celsius = module.celsius.highest()) text += fmt::format(", {:.0f} C", *celsius);
  if (const auto light = module.rx_dbm.lowest()) text += fmt::format(", {:.1f} dBm", *light);
  return text;
}

std::vector<std::string> describe_unsupported(const Snapshot& snapshot, const NodeNameMap& names) {
  std::vector<std::string> lines;
  if (!snapshot.hardware) return lines;
  std::map<std::string_view, std::vector<std::string>> by_reason;
  for (const NodeHardware& node : snapshot.hardware->nodes) {
    if (node.unsupported.empty()) continue;
    by_reason[node.unsupported].push_back(to_string(LinkEnd::at(snapshot.graph(), {node.node, 0}, names)));
  }
  for (auto& [reason, nodes] : by_reason) {
    std::ranges::sort(nodes, naturally_before);
    if (nodes.size() > most_unsupported_lines) {
      nodes = {fmt::format("{} and {} more nodes alike", nodes.front(), nodes.size() - 1)};
    }
    for (const std::string& node : nodes) lines.push_back(fmt::format("{}: not supported: {}", node, reason));
  }
  return lines;
}

}  // namespace ibx
