#include <algorithm>

#include "base/si_units.h"
#include "base/text.h"
#include "check/verdict_output.h"
#include "model/analysis/port_use.h"
#include "report/table.h"
#include "trace_report/output.h"

namespace ibx::trace {
namespace {

constexpr size_t most_trunks_shown = 5;
// Two rails, there and back. The hops of more do not fit on one screen.
constexpr size_t most_senders_in_full = 4;

template <typename Number>
std::string amount_text(const std::optional<Number>& amount, std::string_view unit = {}) {
  return amount ? with_si_prefix(static_cast<double>(*amount), unit) : "?";
}

std::vector<TableColumn> hop_columns(std::string_view first, bool has_interval) {
  std::vector<TableColumn> columns{
      {first, Align::right}, {"FROM"}, {"TO"}, {"RATE"}, {"STATE"}, {"ERRORS", Align::right}, {"WAIT", Align::right}};
  if (has_interval) {
    for (const char* title : {"TRAFFIC", "LOAD", "NEW ERRORS", "STALLED"}) columns.push_back({title, Align::right});
  }
  columns.push_back({""});
  return columns;
}

TextTable::Row hop_row(std::string first, const HopFacts& hop, bool has_interval, bool is_worst) {
  TextTable::Row row{{std::move(first)},
                     {to_string(hop.from)},
                     {to_string(hop.to.value_or(LinkEnd()))},
                     {hop.rate.known() ? to_string(hop.rate) : "?"},
                     {hop.state ? std::string(to_string(*hop.state)) : "?"},
                     {amount_text(hop.errors())},
                     {hop.wait_is_full ? "full" : amount_text(hop.wait)}};
  if (has_interval) {
    row.insert(row.end(), {{amount_text(hop.bytes_per_second, "B/s")},
                           {hop.load ? fmt::format("{:.0f}%", *hop.load * 100) : "?"},
                           {amount_text(hop.new_errors)},
                           {hop.waits_per_second ? waiting_text(hop.stalled, hop.waits_per_second) : "?"}});
  }
  row.push_back({is_worst ? "<- worst" : "", hop.finding != nullptr ? Style::bad : Style::warning});
  return row;
}

// SymbolErrorCounter 77 (+3), PortRcvErrors 3 at "leaf1" port 3
std::string errors_text(std::span<const check::CounterEvidence> counters) {
  std::string text;
  for (size_t i = 0; i < counters.size(); ++i) {
    const check::CounterEvidence& one = counters[i];
    text += fmt::format("{} {}", to_string(one.counter), one.value);
    if (one.gained.value_or(0) != 0) text += fmt::format(" (+{})", one.gained.value_or(0));
    const bool is_last = i + 1 == counters.size();
    const bool ends_port = is_last || to_string(counters[i + 1].at) != to_string(one.at);
    text += ends_port ? fmt::format(" at {}{}", to_string(one.at), is_last ? "" : "; ") : ", ";
  }
  return text;
}

void write_cable_ends(Output& out, std::string_view prefix, const HopFacts& hop) {
  for (const auto& [end, port] : hop.cable_ends) {
    out.print("  {}{}\n", prefix, without_controls(fmt::format("at {}: {}", to_string(end), summary_of(port))));
  }
}

std::string route_end_text(const LinkEnd& end) {
  if (!end.lid || !is_unicast(*end.lid)) return to_string(end);
  return end.guid || end.name ? fmt::format("{} (LID {})", to_string(end), raw(*end.lid))
                              : fmt::format("LID {}", raw(*end.lid));
}

std::string path_title(const TraceReport& report, const TracedPath& traced) {
  return route_end_text(report.end_at(traced.from)) + " -> " + route_end_text(report.destination_of(traced));
}

void write_path(Output& out, const TraceReport& report, const TracedPath& traced, const Painter& paint) {
  const routing::Path& path = traced.path;
  const std::string title = path_title(report, traced);
  const bool arrives = path.end == routing::PathEnd::delivered;
  const std::string outcome = arrives ? paint(Style::good, "delivered") + " over " + count_of(path.hops.size(), "cable")
                              : path.is_unknown() ? paint(Style::bold_warning, "unknown")
                                                  : paint(Style::bad, "not delivered");
  out.print("{}: {}\n", paint(Style::bold, title), outcome);

  const std::vector<HopFacts> hops = report.facts_of(path);
  const std::optional<WorstHop> worst = worst_of(hops);
  TextTable table(out, hop_columns("HOP", report.has_interval()));
  for (size_t i = 0; i < hops.size(); ++i)
    table.add(hop_row(std::to_string(i + 1), hops[i], report.has_interval(), worst && worst->index == i));
  if (!hops.empty()) table.print();
  for (size_t i = 0; i < hops.size(); ++i) {
    if (!hops[i].counters.empty()) out.print("  hop {}: {}\n", i + 1, without_controls(errors_text(hops[i].counters)));
    write_cable_ends(out, fmt::format("hop {} ", i + 1), hops[i]);
  }
  if (worst) out.print("  hop {} is the worst: {}\n", worst->index + 1, without_controls(worst->why));
  if (!arrives) out.print("  it ends here: {}\n", without_controls(report.why_it_ends(traced)));
}

// The LIDs of an LMC often share a path, which is then printed once.
void write_paths(Output& out, const TraceReport& report, std::span<const TracedPath> paths, const Painter& paint) {
  for (auto traced = paths.begin(); traced != paths.end(); ++traced) {
    if (traced != paths.begin()) out.write("\n");
    const auto same = std::find_if(paths.begin(), traced, [&](const TracedPath& other) {
      return other.from == traced->from && other.to == traced->to && other.path.hops == traced->path.hops &&
             other.path.end == routing::PathEnd::delivered && traced->path.end == other.path.end;
    });
    if (same == traced) {
      write_path(out, report, *traced, paint);
      continue;
    }
    const std::string title = path_title(report, *traced);
    out.print("{}: {} over the same cables as to LID {}\n", paint(Style::bold, title), paint(Style::good, "delivered"),
              raw(same->lid));
  }
}

void write_summary(Output& out, const TraceReport& report, size_t troubled, const Painter& paint) {
  const Survey& survey = report.survey();
  out.print("{}: {}, {}, {} delivered; they {} {}, {} in trouble\n", paint(Style::bold, report.snapshot().via),
            count_of(report.selection().hosts.size(), "host"), count_of(survey.routes, "route"),
            survey.delivered == survey.routes ? "all" : std::to_string(survey.delivered),
            survey.adaptive_exits.empty() ? "cross" : "may cross", count_of(report.cable_count(), "cable"),
            troubled == 0 ? "none" : std::to_string(troubled));
}

void write_links(Output& out, const TraceReport& report, std::string_view title, std::span<const routing::Hop> links) {
  if (links.empty()) return;
  out.print("\n{}:\n", title);
  std::vector<HopFacts> hops;
  TextTable table(out, hop_columns("ROUTES", report.has_interval()));
  const auto routes_by = [&routes = report.survey().routes_by_exit](PortRef exit) {
    return routes.contains(exit) ? routes.at(exit) : 0;
  };
  for (const routing::Hop& link : links) {
    const HopFacts& hop = hops.emplace_back(report.facts_of(link));
    const size_t routes = routes_by(link.from) + (link.to ? routes_by(*link.to) : 0);
    TextTable::Row row = hop_row(routes == 0 ? "adaptive" : std::to_string(routes), hop, report.has_interval(), false);
    if (hop.finding != nullptr) row.back().text = to_string(hop.finding->kind);
    table.add(std::move(row));
  }
  table.print();
  for (const HopFacts& hop : hops) write_cable_ends(out, "", hop);
}

void write_job(Output& out, const TraceReport& report, const Painter& paint) {
  const std::vector<routing::Hop> troubled = report.troubled_links(), busy = report.busy_trunks();
  write_summary(out, report, troubled.size(), paint);
  write_links(out, report, "The links in trouble", troubled);
  write_links(out, report, "The busiest trunks", std::span(busy).first(std::min(busy.size(), most_trunks_shown)));
}

// All paths between two ports: there and back, on each plane and to each LID.
struct RailFacts {
  LinkEnd a, b;
  std::vector<HopFacts> hops;
  size_t longest = 0;
  bool is_in_trouble = false;
};

TextTable::Row rail_row(const RailFacts& rail, bool has_interval) {
  const auto most = [&rail](auto value_of) { return std::invoke(value_of, std::ranges::max(rail.hops, {}, value_of)); };
  TextTable::Row row{{to_string(rail.a)}, {to_string(rail.b)}, {std::to_string(rail.longest)}};
  const auto speed = [](const HopFacts& hop) { return hop.rate.known() ? hop.rate.data_bits_per_second() : 0; };
  const LinkRate slowest = std::ranges::min(rail.hops, {}, speed).rate;
  row.insert(row.end(), {{slowest.known() ? to_string(slowest) : "?"}, {amount_text(most(&HopFacts::errors))}});
  if (has_interval) {
    const std::optional<double> load = most(&HopFacts::load), waits = most(&HopFacts::waits_per_second);
    row.insert(row.end(),
               {{load ? share_text(*load) : "?"}, {waits ? waiting_text(most(&HopFacts::stalled), waits) : "?"}});
  }
  row.push_back({rail.is_in_trouble ? "<- see below" : "", Style::bad});
  return row;
}

// A line for each rail, and hop by hop only the paths that are in trouble.
void write_rails(Output& out, const TraceReport& report, const Painter& paint) {
  const Graph& graph = report.snapshot().graph();
  std::vector<RailFacts> rails;
  std::map<std::set<PortRef>, size_t> places;
  std::vector<TracedPath> troubled;
  for (const TracedPath& traced : report.survey().paths) {
    const PortRef from = graph.end_port(traced.from);
    const auto [place, is_new] = places.try_emplace({from, traced.to.value_or(from)}, rails.size());
    if (is_new) rails.push_back({report.end_at(from), report.destination_of(traced)});
    RailFacts& rail = rails[place->second];
    const std::vector<HopFacts> hops = report.facts_of(traced.path);
    rail.hops.insert(rail.hops.end(), hops.begin(), hops.end());
    rail.longest = std::max(rail.longest, hops.size());
    const auto is_worth_showing = [](const HopFacts& hop) { return hop.finding != nullptr || !hop.cable_ends.empty(); };
    if (traced.path.end == routing::PathEnd::delivered && std::ranges::none_of(hops, is_worth_showing)) continue;
    rail.is_in_trouble = true;
    troubled.push_back(traced);
  }
  write_summary(out, report, report.troubled_links().size(), paint);
  out.write("\nEach rail there and back, with the worst of its hops:\n");
  std::vector<TableColumn> columns{{"FROM"}, {"TO"}, {"HOPS", Align::right}, {"RATE"}, {"ERRORS", Align::right}};
  if (report.has_interval()) columns.insert(columns.end(), {{"LOAD", Align::right}, {"STALLED", Align::right}});
  columns.push_back({""});
  TextTable table(out, std::move(columns));
  for (RailFacts& rail : rails) {
    if (rail.hops.empty()) rail.hops.emplace_back();
    table.add(rail_row(rail, report.has_interval()));
  }
  table.print();
  if (!troubled.empty()) out.write("\n");
  write_paths(out, report, troubled, paint);
}

}  // namespace

void write_text(Output& out, const TraceReport& report) {
  const Painter paint(out);
  const check::Verdict& verdict = report.verdict();
  std::set<PortRef> senders;
  for (const TracedPath& traced : report.survey().paths) senders.insert(traced.from);
  if (report.selection().is_group) {
    write_job(out, report, paint);
  } else if (senders.size() > most_senders_in_full) {
    write_rails(out, report, paint);
  } else {
    write_paths(out, report, report.survey().paths, paint);
  }
  for (const std::string& note : report.notes())
    out.print("\n{}: {}\n", paint(Style::bold_notice, "note"), without_controls(note));
  if (verdict.findings.empty() && verdict.unchecked.empty()) out.write("\n");
  check::write_findings(out, report.snapshot().via, verdict);
}

}  // namespace ibx::trace
