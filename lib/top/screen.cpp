#include "top/screen.h"

#include <algorithm>

#include "base/text.h"
#include "top/flow_table.h"
#include "top/summary.h"

namespace ibx::top {
namespace {

constexpr size_t max_filter_size = 200;
constexpr size_t leader_count = 3, most_jam_lines = 3, least_rows_for_leaders = 14;

constexpr auto help_entries = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"l t w d e n", "sort by load, traffic, wait, drops, errors or name"},
    {"r", "reverse the order"},
    {"/", "filter: every word must be part of an end, as in leaf2[3]"},
    {"Esc", "leave this page, or clear the filter"},
    {"Up Down j k", "scroll; also PgUp, PgDn, Home and End"},
    {"Space", "pause the view; errors are still counted"},
    {"p", "list the problems: what could not be read, and why"},
    {"q", "quit"},
    {"", ""},
    {"FROM TO", "a row is one direction of a link; ? did not answer"},
    {"LOAD", "TRAFFIC as a share of what the LINK can carry"},
    {"WAIT", "time in which FROM had data but could not send: % or ticks"},
    {"DROP/s", "packets that FROM discarded"},
    {"ERR/s", "link errors that TO counted: a bad cable or transceiver"},
    {"ERRORS", "the same, added up since this view began"},
    {"NOTE", "the root of congestion, or TO's main error counter"},
});

std::vector<StyledText> help_lines() {
  std::vector<StyledText> lines;
  for (const auto& [subject, meaning] : help_entries)
    lines.push_back(StyledText(subject, Style::bold).pad_to(13).add(meaning));
  return lines;
}

StyledText order_choices(const Selection& selection) {
  StyledText line(selection.reversed ? "reversed:" : "sort:", Style::faint);
  for (const std::string_view name : order_names) {
    const bool chosen = name == to_string(selection.order);
    line.add(" ").add(name.substr(0, 1), chosen ? Style::chosen_heading : Style::bold);
    line.add(name.substr(1), chosen ? Style::chosen_heading : Style::faint);
  }
  return line;
}

// One line with `left` and `right` at its two ends. If they do not fit, `left` is clipped.
StyledText spread(StyledText left, const StyledText& right, size_t width) {
  const size_t room = width - std::min(width, right.width());
  return left.clip_to(room - std::min<size_t>(room, 1)).pad_to(room).add(right);
}

void remove_last_character(std::string& text) {
  while (!text.empty() && (static_cast<unsigned char>(text.back()) & 0xc0) == 0x80) text.pop_back();
  if (!text.empty()) text.pop_back();
}

}  // namespace

Screen::Screen(std::span<const std::string> vias, Selection selection)
    : held_(vias.size()), selection_(std::move(selection)) {
  for (const std::string& via : vias) samples_.push_back({via});
}

void Screen::show(size_t fabric, Sample sample, std::string time) {
  held_[fabric] = std::move(sample);
  held_time_ = std::move(time);
  release_held();
}

void Screen::release_held() {
  if (paused_) return;
  for (size_t fabric = 0; fabric < held_.size(); ++fabric) {
    if (std::optional<Sample> sample = std::exchange(held_[fabric], std::nullopt))
      samples_[fabric] = *std::move(sample);
  }
  time_ = held_time_;
  rows_.reset();
}

void Screen::press(Key key) {
  if (key.kind >= Key::Kind::up) return scroll(key.kind);
  if (editing_) return edit_filter(key);
  if (key.kind == Key::Kind::text) return run_shortcut(key.byte);
  if (key.kind != Key::Kind::escape) return;
  if (page_ == Page::links) selection_.filter.clear();
  reselect_rows();
}

void Screen::edit_filter(Key key) {
  std::string& filter = selection_.filter;
  if (key.kind == Key::Kind::text && filter.size() < max_filter_size) filter += key.byte;
  if (key.kind == Key::Kind::backspace) remove_last_character(filter);
  if (key.kind == Key::Kind::escape || key.kind == Key::Kind::erase_line) filter.clear();
  editing_ = key.kind != Key::Kind::enter && key.kind != Key::Kind::escape;
  reselect_rows();
}

void Screen::run_shortcut(char letter) {
  for (const std::string_view name : order_names) {
    if (name.front() != letter) continue;
    selection_.order = parse_order(name).value_or(Order::load);
    selection_.reversed = false;
    return reselect_rows();
  }
  switch (letter) {
    case 'r':
      selection_.reversed = !selection_.reversed;
      return reselect_rows();
    case '/':
      editing_ = true;
      return show_page(Page::links);
    case 'j':
      return scroll(Key::Kind::down);
    case 'k':
      return scroll(Key::Kind::up);
    case ' ':
      paused_ = !paused_;
      return release_held();
    case 'p':
      return show_page(page_ == Page::problems ? Page::links : Page::problems);
    case 'h':
    case '?':
      return show_page(page_ == Page::help ? Page::links : Page::help);
    default:
      quit_ = quit_ || letter == 'q' || letter == 'Q';
  }
}

// The position may pass the end here. clamp_scroll() corrects it at the next drawing.
void Screen::scroll(Key::Kind how) {
  const size_t step = how == Key::Kind::up || how == Key::Kind::down ? 1 : room_;
  if (how == Key::Kind::up || how == Key::Kind::page_up) first_ -= std::min(first_, step);
  if (how == Key::Kind::down || how == Key::Kind::page_down) first_ += step;
  if (how == Key::Kind::home) first_ = 0;
  if (how == Key::Kind::end) first_ = max_ports;
}

void Screen::show_page(Page page) {
  page_ = page;
  first_ = 0;
}

void Screen::reselect_rows() {
  rows_.reset();
  show_page(Page::links);
}

std::vector<StyledText> Screen::draw(ScreenSize size) {
  std::vector<StyledText> lines{title(size.columns)};
  if (page_ == Page::links) add_links(lines, size);
  if (page_ == Page::problems) add_text(lines, problem_lines(size.columns), size);
  if (page_ == Page::help) add_text(lines, help_lines(), size);
  lines.resize(size.rows);
  if (size.rows > 1) lines.back() = footer(size.columns);
  for (StyledText& line : lines) line.clip_to(size.columns);
  return lines;
}

StyledText Screen::title(size_t width) const {
  size_t problems = 0;
  for (const Sample& sample : samples_) problems += sample.problems.size();
  StyledText left(samples_.size() == 1 ? samples_.front().via : count_of(samples_.size(), "fabric"), Style::bold);
  if (!time_.empty()) left.add(": " + totals_of(samples_));
  StyledText right;
  if (problems != 0) right.add(count_of(problems, "problem") + " (p)  ", Style::warning);
  if (paused_) right.add("PAUSED", Style::heading).add(" ");
  return spread(left, right.add(time_), width);
}

StyledText Screen::footer(size_t width) const {
  const StyledText position(
      total_ == 0 ? "" : fmt::format("{}-{}/{}", first_ + 1, std::min(first_ + room_, total_), total_));
  StyledText left;
  const auto hint = [&left](std::string_view key, std::string_view meaning) {
    left.add(key, Style::bold).add(meaning, Style::faint).add("  ");
  };
  if (editing_) {
    left.add("Filter: ", Style::bold).add(selection_.filter).add(" ", Style::heading).add("  ");
    hint("Enter", " keep");
    hint("Esc", " clear");
    return spread(left, position, width);
  }
  if (page_ == Page::links && !selection_.filter.empty()) left.add("/" + selection_.filter, Style::heading).add("  ");
  hint("q", " quit");
  hint("?", " help");
  if (page_ != Page::links) {
    hint("Esc", " back");
    return spread(left, position, width);
  }
  hint("/", " filter");
  const StyledText orders = order_choices(selection_);
  if (left.width() + orders.width() + position.width() < width) left.add(orders);
  return spread(left, position, width);
}

std::vector<StyledText> Screen::problem_lines(size_t width) const {
  constexpr size_t indent = 2;
  std::vector<StyledText> lines;
  for (const Sample& sample : samples_) {
    for (const std::string& problem : sample.problems) {
      const std::string text = samples_.size() == 1 ? problem : sample.via + ": " + problem;
      for (const std::string_view piece : wrap(text, width - std::min(width, indent))) {
        lines.push_back(StyledText(piece.data() == text.data() ? "- " : "  ", Style::warning).add(piece));
      }
    }
  }
  if (lines.empty()) lines.emplace_back(time_.empty() ? "Nothing has been read yet." : "Every linked port was read.");
  return lines;
}

void Screen::add_links(std::vector<StyledText>& lines, ScreenSize size) {
  if (time_.empty()) return add_text(lines, std::array{StyledText("Discovering and reading the fabric...")}, size);
  // Without a single reading a table would be all dashes, and the reason is what matters.
  if (std::all_of(samples_.begin(), samples_.end(), [](const Sample& sample) { return sample.read_ports == 0; })) {
    return add_text(lines, problem_lines(size.columns), size);
  }
  if (!rows_) rows_ = select_rows(samples_, selection_);
  if (size.rows >= least_rows_for_leaders) {
    std::ranges::move(jam_lines(samples_, most_jam_lines), back_inserter(lines));
    std::vector<StyledText> leaders = leaders_among(*rows_);
    leaders.resize(leader_count);  // so that the heading stays put while nothing matches
    lines.insert(lines.end(), leaders.begin(), leaders.end());
  }
  const FlowTable table(samples_, selection_.order, size.columns);
  lines.push_back(table.heading().pad_to(size.columns, Style::heading));
  clamp_scroll(rows_->size(), size.rows - std::min(size.rows, lines.size() + 1));
  for (size_t i = first_; i < std::min(first_ + room_, total_); ++i) lines.push_back(table.line((*rows_)[i]));
  if (rows_->empty()) lines.emplace_back("No link matches the filter. Esc clears it.");
}

void Screen::add_text(std::vector<StyledText>& lines, std::span<const StyledText> text, ScreenSize size) {
  lines.emplace_back();
  clamp_scroll(text.size(), size.rows - std::min(size.rows, lines.size() + 1));
  for (size_t i = first_; i < std::min(first_ + room_, total_); ++i) lines.push_back(text[i]);
  if (total_ <= room_) total_ = 0;  // nothing to scroll, so no position to show
}

void Screen::clamp_scroll(size_t total, size_t room) {
  total_ = total;
  room_ = std::max<size_t>(room, 1);
  first_ = std::min(first_, total_ - std::min(total_, room_));
}

}  // namespace ibx::top
