#include <algorithm>

#include "base/si_units.h"
#include "base/text.h"
#include "check/verdict_output.h"
#include "report/table.h"
#include "trace_report/output.h"

namespace ibx::trace {
namespace {

constexpr size_t most_shared_links_shown = 10;

template <typename Number>
std::string amount_text(const std::optional<Number>& amount, std::string_view unit = {}) {
  return amount ? with_si_prefix(static_cast<double>(*amount), unit) : "?";
}

std::vector<TableColumn> hop_columns(std::string_view first, bool has_interval) {
  std::vector<TableColumn> columns{
      {first, Align::right}, {"FROM"}, {"TO"}, {"RATE"}, {"STATE"}, {"ERRORS", Align::right}, {"WAIT", Align::right}};
  if (has_interval) {
    for (const char* title : {"TRAFFIC", "LOAD", "NEW ERRORS", "WAIT/s"}) columns.push_back({title, Align::right});
  }
  columns.push_back({""});
  return columns;
}

TextTable::Row hop_row(size_t number, const HopFacts& hop, bool has_interval, bool is_worst) {
  TextTable::Row row{{std::to_string(number)},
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
                           {amount_text(hop.waits_per_second)}});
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

std::string terminal_text(const LinkEnd& end) {
  if (!end.lid || !is_unicast(*end.lid)) return to_string(end);
  return end.guid || end.name ? fmt::format("{} (LID {})", to_string(end), raw(*end.lid))
                              : fmt::format("LID {}", raw(*end.lid));
}

void write_path(Output& out, const Report& report, const TracedPath& traced, const Painter& paint) {
  const routing::Path& path = traced.path;
  const std::string title =
      terminal_text(report.end_at(traced.from)) + " -> " + terminal_text(report.destination_of(traced));
  const bool arrives = path.end == routing::PathEnd::delivered;
  const std::string outcome = arrives ? paint(Style::good, "delivered") + " over " + count_of(path.hops.size(), "cable")
                              : path.is_unknown() ? paint(Style::bold_warning, "unknown")
                                                  : paint(Style::bad, "not delivered");
  out.print("{}: {}\n", paint(Style::bold, title), outcome);

  const std::vector<HopFacts> hops = report.facts_of(path);
  const std::optional<WorstHop> worst = worst_of(hops);
  TextTable table(out, hop_columns("HOP", report.has_interval()));
  for (size_t i = 0; i < hops.size(); ++i)
    table.add(hop_row(i + 1, hops[i], report.has_interval(), worst && worst->index == i));
  if (!hops.empty()) table.print();
  for (size_t i = 0; i < hops.size(); ++i) {
    if (!hops[i].counters.empty()) out.print("  hop {}: {}\n", i + 1, without_controls(errors_text(hops[i].counters)));
    write_cable_ends(out, fmt::format("hop {} ", i + 1), hops[i]);
  }
  if (worst) out.print("  hop {} is the worst: {}\n", worst->index + 1, without_controls(worst->why));
  if (!arrives) out.print("  it ends here: {}\n", without_controls(report.why_it_ends(traced)));
}

// The LIDs of an LMC often share a path, which is then printed once.
void write_paths(Output& out, const Report& report, const Painter& paint) {
  const std::vector<TracedPath>& paths = report.survey().paths;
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
    const std::string title =
        terminal_text(report.end_at(traced->from)) + " -> " + terminal_text(report.destination_of(*traced));
    out.print("{}: {} over the same cables as to LID {}\n", paint(Style::bold, title), paint(Style::good, "delivered"),
              raw(same->lid));
  }
}

void write_shared_links(Output& out, const Report& report, const Painter& paint) {
  const Survey& survey = report.survey();
  out.print("{}: {}, {}, {} delivered\n", paint(Style::bold, report.snapshot().via),
            count_of(report.selection().hosts.size(), "host"), count_of(survey.routes, "route"),
            survey.delivered == survey.routes ? "all" : std::to_string(survey.delivered));
  const std::vector<SharedLink> links = report.shared_links();
  if (links.empty()) return out.write("\nNo two of these routes share a link between switches.\n");
  const size_t shown = std::min(links.size(), most_shared_links_shown);
  out.write("\nThe links between switches that their routes share most:\n");
  std::vector<HopFacts> hops;
  for (size_t i = 0; i < shown; ++i) hops.push_back(report.facts_of(links[i].hop));
  const std::optional<WorstHop> worst = worst_of(hops);
  TextTable table(out, hop_columns("ROUTES", report.has_interval()));
  for (size_t i = 0; i < shown; ++i)
    table.add(hop_row(links[i].routes, hops[i], report.has_interval(), worst && worst->index == i));
  table.print();
  for (const HopFacts& hop : hops) write_cable_ends(out, "", hop);
  if (worst) out.print("  the worst of these: {}\n", without_controls(worst->why));
  if (links.size() > shown) out.print("  --json lists these links and {} more\n", links.size() - shown);
}

}  // namespace

void write_text(Output& out, const Report& report) {
  const Painter paint(out);
  const check::Verdict& verdict = report.verdict();
  report.selection().is_group ? write_shared_links(out, report, paint) : write_paths(out, report, paint);
  for (const std::string& note : report.notes())
    out.print("\n{}: {}\n", paint(Style::bold_notice, "note"), without_controls(note));
  if (verdict.findings.empty() && verdict.unchecked.empty()) out.write("\n");
  check::write_findings(out, report.snapshot().via, verdict);
}

}  // namespace ibx::trace
