#include "top/summary.h"

#include <algorithm>

#include "base/text.h"
#include "top/flow_table.h"

namespace ibx::top {
namespace {

constexpr size_t title_width = 15, figure_width = 10;

const Row& leader(std::span<const Row> rows, Order order) {
  return *std::min_element(rows.begin(), rows.end(),
                           [order](const Row& a, const Row& b) { return outranks(*a.flow, *b.flow, order); });
}

// Without a value above zero there is no leader to name.
StyledText leader_line(std::string_view title, const Row& row, std::optional<double> value, const StyledText& shown) {
  StyledText line(title, Style::faint);
  line.pad_to(title_width);
  if (value.value_or(0) == 0) return line.add(value ? "none" : "unknown");
  line.add(shown).pad_to(title_width + figure_width);
  return line.add(fmt::format("{} -> {}", row.sample->label(row.flow->from), row.sample->label(row.flow->to)));
}

StyledText error_line(std::span<const Row> rows) {
  constexpr std::string_view title = "Most errors";
  const Row& row = leader(rows, Order::errors);
  const auto errors = static_cast<double>(row.flow->new_errors);
  if (errors == 0 && row.flow->worst.stuck) return leader_line(title, row, 1, StyledText("full", Style::warning));
  const bool known = errors != 0 || std::any_of(rows.begin(), rows.end(),
                                                [](const Row& one) { return one.flow->errors_per_second.has_value(); });
  return leader_line(title, row, known ? std::optional(errors) : std::nullopt,
                     StyledText(figure(errors) + " ", Style::bad));
}

}  // namespace

std::string totals_of(std::span<const Sample> samples) {
  size_t linked = 0;
  size_t read = 0;
  double sent = 0;
  for (const Sample& sample : samples) {
    linked += sample.linked_ports;
    read += sample.read_ports;
    sent += sample.host_bytes_per_second;
  }
  if (read == 0) return "no port read";
  return fmt::format("{} of {} read, hosts send {}", read, count_of(linked, "port"), figure(sent, "B/s"));
}

std::vector<StyledText> leaders_among(std::span<const Row> rows) {
  if (rows.empty()) return {};
  const Row& busiest = leader(rows, Order::load);
  const Row& congested = leader(rows, Order::wait);
  const std::optional<double> load = busiest.flow->load();
  const std::optional<double> waits = congested.flow->waits_per_second;
  return {leader_line("Busiest", busiest, load, StyledText(percentage(load), Style::bold)),
          leader_line("Most waiting", congested, waits,
                      StyledText(waiting_text(congested.flow->stalled, waits), Style::bold)),
          error_line(rows)};
}

std::vector<StyledText> jam_lines(std::span<const Sample> samples, size_t most) {
  std::vector<StyledText> lines;
  for (const Sample& sample : samples) {
    for (const std::string& jam : sample.jams) {
      lines.push_back(StyledText("Congestion", Style::bad)
                          .pad_to(title_width)
                          .add(samples.size() > 1 ? sample.via + ": " + jam : jam));
    }
  }
  if (lines.size() <= most) return lines;
  const size_t left_out = lines.size() - (most - 1);
  lines.resize(most - 1);
  lines.push_back(StyledText("Congestion", Style::bad).pad_to(title_width).add(fmt::format("and {} more", left_out)));
  return lines;
}

std::string plain_report(const Sample& sample, const Selection& selection, size_t max_rows, std::string_view time) {
  const std::span samples(&sample, 1);
  std::string text = fmt::format("# {} {}: {}{}\n", time, without_controls(sample.via), totals_of(samples),
                                 sample.problems.empty() ? "" : "; " + count_of(sample.problems.size(), "problem"));
  const std::vector<Row> rows = select_rows(samples, selection);
  for (const StyledText& line : jam_lines(samples, SIZE_MAX)) text += "# " + line.text() + '\n';
  for (const StyledText& line : leaders_among(rows)) text += "# " + line.text() + '\n';
  const FlowTable table(samples, selection.order);
  text += table.heading().text() + '\n';
  for (const Row& row : std::span(rows).first(std::min(max_rows, rows.size()))) text += table.line(row).text() + '\n';
  return text;
}

}  // namespace ibx::top
