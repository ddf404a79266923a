#include "top/flow_table.h"

#include <algorithm>
#include <cmath>

#include "base/si_units.h"

namespace ibx::top {
namespace {

constexpr size_t least_label_width = 16, port_suffix_width = 4;  // "[12]"

std::string_view words_for(Counter counter, bool several) {
  switch (counter) {
    case Counter::symbol_errors:
      return several ? "symbol errors" : "symbol error";
    case Counter::link_error_recoveries:
      return several ? "link recoveries" : "link recovery";
    case Counter::link_downed:
      return several ? "times down" : "time down";
    case Counter::rcv_errors:
      return several ? "bad packets" : "bad packet";
    case Counter::local_link_integrity_errors:
      return several ? "integrity errors" : "integrity error";
    default:
      return several ? "buffer overruns" : "buffer overrun";
  }
}

std::string shortened(std::string_view text, size_t width) {
  return width_of(text) <= width ? std::string(text) : fmt::format("{}~", clip(text, width - 1));
}

StyledText bar_cell(std::optional<double> load, size_t width) {
  if (!load) return {};
  const auto filled = static_cast<size_t>(std::lround(*load * static_cast<double>(width - 2)));
  const Style style = *load >= 0.9 ? Style::bad : *load >= 0.7 ? Style::warning : Style::good;
  return StyledText("[", Style::faint).add(std::string(filled, '|'), style).pad_to(width - 1).add("]", Style::faint);
}

// Zeros fade, so that the eye finds the rest.
StyledText count_cell(std::optional<double> value, Style style) {
  return StyledText(figure(value), value.value_or(0) == 0 ? Style::faint : style);
}

Style note_style(const Flow& flow) {
  if (flow.new_errors != 0 || flow.root) return Style::bad;
  return flow.state != PortState::active || flow.worst.stuck || !flow.errors_per_second ? Style::warning : Style::faint;
}

}  // namespace

std::string figure(std::optional<double> value, std::string_view unit) {
  return value ? with_si_prefix(*value, unit) : "-";
}

std::string percentage(std::optional<double> share) {
  return share ? fmt::format("{}%", std::lround(*share * 100)) : "-";
}

std::string note_on(const Flow& flow) {
  const Flow::WorstCounter& worst = flow.worst;
  if (flow.state != PortState::active) return fmt::format("link is {}", to_string(flow.state));
  if (flow.root) return std::string(describe(*flow.root));
  if (worst.is_unbelievable) return fmt::format("{}: not believable", words_for(worst.counter, true));
  if (worst.stuck) return fmt::format("{}: counter full", words_for(worst.counter, true));
  if (worst.total != 0) {
    return fmt::format("{} {}", figure(static_cast<double>(worst.total)), words_for(worst.counter, worst.total != 1));
  }
  if (!flow.errors_per_second) return "receiver not read";
  return flow.bytes_per_second ? "" : "traffic: counter full";
}

FlowTable::FlowTable(std::span<const Sample> samples, Order order, size_t width) : order_(order) {
  size_t label = std::string_view("FROM").size();
  size_t via = std::string_view("FABRIC").size();
  for (const Sample& sample : samples) {
    via = std::max(via, width_of(sample.via));
    for (const std::string& name : sample.names) label = std::max(label, width_of(name) + port_suffix_width + 1);
  }
  const size_t least_label = std::min(label, least_label_width);
  columns_ = {{{"FABRIC", Align::left, std::min<size_t>(via, 9)}, Field::fabric, via},
              {{"FROM", Align::left, least_label}, Field::from, label, Order::name},
              {{"TO", Align::left, least_label}, Field::to, label},
              {{"LINK", Align::left, 8}, Field::link, 8},
              {{"TRAFFIC", Align::right, 9}, Field::traffic, 9, Order::traffic},
              {{"", Align::right, 12}, Field::bar, 22},
              {{"LOAD", Align::right, 4}, Field::load, 4, Order::load},
              {{"WAIT", Align::right, 8}, Field::wait, 8, Order::wait},
              {{"DROP/s", Align::right, 6}, Field::drops, 6, Order::drops},
              {{"ERR/s", Align::right, 6}, Field::error_rate, 6},
              {{"ERRORS", Align::right, 6}, Field::errors, 6, Order::errors},
              {{"NOTE", Align::left, 21}, Field::note, 30}};
  if (samples.size() < 2) columns_.erase(columns_.begin());
  fit(width);
  if (std::ranges::find(columns_, Field::from, &Column::field)->width == label) return;
  for (const Sample& sample : samples) {
    for (const std::string& name : sample.names) shortener_.add(name);
  }
}

size_t FlowTable::total_width() const {
  size_t total = columns_.size() - 1;
  for (const Column& column : columns_) total += column.width;
  return total;
}

void FlowTable::fit(size_t width) {
  // The order in which columns are dropped. When sorting by errors, the note on their kind is kept longer than the
  // traffic.
  using enum Field;
  constexpr std::array usual{error_rate, drops, note, link, traffic, bar, errors, wait, load, fabric};
  constexpr std::array for_errors{drops, bar, link, traffic, wait, error_rate, load, note, errors, fabric};
  // Real names often differ only near their ends, so the first few columns in that order are dropped rather than
  // shorten any name.
  constexpr size_t lesser_than_names = 4;
  const auto label =
      std::find_if(columns_.begin(), columns_.end(), [](const Column& one) { return one.field == from; });
  const size_t for_whole_names = 2 * (label->best_width - label->width);
  size_t dropped = 0;
  for (const Field field : order_ == Order::errors ? for_errors : usual) {
    if (total_width() + (dropped++ < lesser_than_names ? for_whole_names : 0) <= width) break;
    std::erase_if(columns_, [&](const Column& column) { return column.field == field && column.order != order_; });
  }

  // What is left over goes to the names first, evenly.
  size_t spare = width - std::min(width, total_width());
  const auto widen = [&](Field field, size_t most) {
    for (Column& column : columns_) {
      const size_t more = column.field == field ? std::min(most, column.best_width - column.width) : 0;
      column.width += more;
      spare -= more;
    }
  };
  widen(from, spare / 2);
  for (const Field field : {to, fabric, note, bar}) widen(field, spare);
}

void FlowTable::append(StyledText& line, const Column& column, const StyledText& cell, Style padding) {
  if (line.width() != 0) line.add(" ", padding);
  const auto [before, after] = column.padding_for(cell.width());
  line.add(std::string(before, ' '), padding).add(cell).add(std::string(after, ' '), padding);
}

StyledText FlowTable::heading() const {
  StyledText line;
  for (const Column& column : columns_) {
    append(line, column, StyledText(column.title, column.order == order_ ? Style::chosen_heading : Style::heading),
           Style::heading);
  }
  return line;
}

StyledText FlowTable::line(const Row& row) const {
  StyledText line;
  for (const Column& column : columns_) append(line, column, cell(column, row), Style::plain);
  return line;
}

// The name is shortened and never the port number, which an operator needs at the rack.
StyledText FlowTable::end_cell(const Sample& sample, std::optional<PortRef> end, size_t width) const {
  if (!end) return StyledText("?", Style::warning);
  const std::string port = fmt::format("[{}]", end->port);
  const size_t room = width - port.size();
  return StyledText(shortened(shortener_.shortened(sample.name_at(end), room, '~'), room) + port);
}

StyledText FlowTable::cell(const Column& column, const Row& row) const {
  const Flow& flow = *row.flow;
  switch (column.field) {
    case Field::fabric:
      return StyledText(shortened(row.sample->via, column.width));
    case Field::from:
      return end_cell(*row.sample, flow.from, column.width);
    case Field::to:
      return end_cell(*row.sample, flow.to, column.width);
    case Field::link:
      return StyledText(flow.rate.known() ? to_string(flow.rate) : "-");
    case Field::traffic:
      return StyledText(figure(flow.bytes_per_second, "B/s"));
    case Field::bar:
      return bar_cell(flow.load(), column.width);
    case Field::load:
      return StyledText(percentage(flow.load()));
    case Field::wait:
      return StyledText(waiting_text(flow.stalled, flow.waits_per_second),
                        flow.waits_per_second.value_or(0) == 0 ? Style::faint : Style::plain);
    case Field::drops:
      return count_cell(flow.drops_per_second, Style::warning);
    case Field::error_rate:
      return count_cell(flow.errors_per_second, Style::bad);
    case Field::errors:
      return flow.errors_per_second || flow.new_errors != 0
                 ? count_cell(static_cast<double>(flow.new_errors), Style::bad)
                 : StyledText("-", Style::faint);
    case Field::note:
      break;
  }
  return StyledText(shortened(note_on(flow), column.width), note_style(flow));
}

}  // namespace ibx::top
