#include "formats/plan/table.h"

#include <algorithm>
#include <functional>
#include <utility>

#include "base/text.h"
#include "base/utf8.h"
#include "model/graph.h"

namespace ibx {
namespace {

using Cells = std::span<const std::string>;

std::string_view cell_at(Cells cells, std::optional<size_t> column) {
  return column && *column < cells.size() ? cells[*column] : std::string_view();
}

bool is_numbered_row(Cells cells) { return cells[0].starts_with('#') && parse_u64(trim(cells[0].substr(1)), 10); }

std::optional<WrittenPort> port_at(Cells cells, const PlanColumns::EndColumns& end) {
  return port_in_cell(cell_at(cells, end.port), cell_at(cells, end.node));
}

// Whether a port cell has a port, or digits that were meant as one, such as 256.
bool names_a_port(Cells cells, const PlanColumns& columns) {
  return std::ranges::any_of(columns.ends, [&](const PlanColumns::EndColumns& end) {
    const std::string_view cell = cell_at(cells, end.port);
    return port_at(cells, end) || (!cell.empty() && cell.find_first_not_of("0123456789/") == std::string_view::npos);
  });
}

// Recognises the heading "Node 1,Port 1,Node 2,Port 2", which would otherwise be read as a cable.
bool numbers_its_ends(Cells cells, const PlanColumns& columns) {
  const auto is_end = [&](size_t side, char digit) {
    const std::string_view node = cell_at(cells, columns.ends[side].node);
    const std::string_view port = cell_at(cells, columns.ends[side].port);
    const auto ends_in_it = [digit](std::string_view text) {
      return text.ends_with(digit) && text.find_first_of("0123456789") == text.size() - 1;
    };
    return is_node_title(node) && ends_in_it(node) && ends_in_it(port);
  };
  const auto stem = [&](size_t side) {
    const std::string_view node = cell_at(cells, columns.ends[side].node);
    return node.substr(0, node.size() - 1);
  };
  return is_end(0, '1') && is_end(1, '2') && stem(0) == stem(1);
}

bool has_both_ports(Cells cells, const PlanColumns& columns) {
  return port_at(cells, columns.ends[0]) && port_at(cells, columns.ends[1]);
}

// Such as 36893, which is how a workbook stores the date 1/2/1.
bool may_be_date(std::string_view cell) {
  return (cell.size() == 5 && parse_u64(cell, 10)) ||
         (cell.size() >= 8 && cell.find_first_not_of("0123456789/.-") == std::string_view::npos);
}

}  // namespace

PlanTable::PlanTable(PlanBuilder& builder, std::string name, const std::optional<ColumnChoice>& choice, bool numbered)
    : builder_(builder), name_(std::move(name)), choice_(choice), numbered_(numbered) {
  builder_.begin_table(name_);
  if (!choice_) return;
  const auto by_place = choice_->under({});
  columns_ = by_place.value_or(columns_);
  awaits_chosen_titles_ = !by_place;
}

Result<> PlanTable::read(const CsvRow& row) {
  const Cells cells = row.cells;
  const auto filled = std::ranges::count_if(cells, std::not_fn(&std::string::empty));
  if (filled == 0) return {};
  note_joined_rows(row);
  if (row.is_comment && !read_comment(row)) return {};
  if (read_heading(cells)) return {};
  if (!commented_heading_.empty()) try_commented_heading(cells);
  if (awaits_chosen_titles_) return {};
  if (!names_a_port(cells, columns_) && (filled == 1 || is_above_table())) return read_title(row);
  is_meant_as_plan_ |= !titles_.empty() || !unclear_heading_.empty();
  if (is_above_table()) IBX_TRY(settle_unclear_heading(cells));
  return read_ends(row);
}

Result<> PlanTable::finish() {
  if (awaits_chosen_titles_) {
    return fail("{}: no row has all the titles of --columns '{}', each in a column of its own", name_, choice_->text());
  }
  if (!has_cables_) {
    if (is_above_table() && !unclear_heading_.empty()) {
      is_meant_as_plan_ = true;
      if (const auto settled = settle_unclear_heading({}); !settled)
        return fail("{}: {}", name_, settled.error().message);
    }
    return fail("{}: no cables in it; expected the output or cache of ibnetdiscover, or rows of node,port,node,port",
                name_);
  }
  builder_.end_table(join(layouts_, "; then "));
  titles_passed_.tell(builder_.notes(), name_, "titles");
  comments_passed_.tell(builder_.notes(), name_, "comments");
  return {};
}

std::optional<PlanColumns> PlanTable::columns_titled(Cells titles) const {
  if (!choice_) return columns_under(titles);
  const auto columns = choice_->under(titles);
  const auto has_titles = [&](const PlanColumns::EndColumns& end) {
    return !cell_at(titles, end.node).empty() && !cell_at(titles, end.port).empty();
  };
  return columns && std::ranges::all_of(columns->ends, has_titles) ? columns : std::nullopt;
}

// For a line that begins with '#'. True if it is not a comment after all, and must be read as a row.
bool PlanTable::read_comment(const CsvRow& row) {
  if (is_formula_error(row.cells[0])) return true;
  if (row.cells.size() > 1 && row.cells[0] == "#") return true;  // the sign for "number"
  if (is_numbered_row(row.cells) && !columns_.is_of_an_end(0) && names_a_port(row.cells, columns_)) {
    has_numbered_rows_ = true;
    if (!numbered_) comments_passed_.add(row.line, row.cells[0]);
    return numbered_;
  }
  if (!is_above_table()) return false;
  if (is_numbered_row(row.cells) && !commented_heading_.empty()) {
    try_commented_heading(row.cells);
    return !titles_.empty() && read_comment(row);
  }
  if (const auto columns = columns_titled(row.cells);
      columns && (!names_a_port(row.cells, *columns) || numbers_its_ends(row.cells, *columns))) {
    commented_heading_.assign(row.cells.begin(), row.cells.end());
  }
  note_unclear_heading(row.cells);
  return false;
}

// A comment that looks like a heading may be prose that mentions ports. It is used only if the first row has ports in
// the columns that it names.
void PlanTable::try_commented_heading(Cells first_row) {
  const auto columns = columns_titled(commented_heading_);
  if (!columns || !names_a_port(first_row, *columns)) return;
  if (choice_ || has_both_ports(first_row, *columns) || !has_both_ports(first_row, columns_))
    use_heading(commented_heading_, *columns);
  commented_heading_.clear();
}

bool PlanTable::read_heading(Cells cells) {
  if (!is_above_table() && names_a_port(cells, columns_) && !std::ranges::equal(cells, titles_)) return false;
  const auto columns = columns_titled(cells);
  if (!columns || (names_a_port(cells, *columns) && !numbers_its_ends(cells, *columns))) return false;
  // Columns that were chosen by number fit any row, so only the first that has all four titles is their heading.
  if (choice_ && !is_above_table() && !std::ranges::equal(cells, titles_) && !columns_under(cells)) return false;
  // Among the cables, "leaf1,Port one,n1,Port one" is a mistake and no new heading.
  const auto is_a_name = [&](const PlanColumns::EndColumns& end) {
    const std::string_view cell = cell_at(cells, end.node);
    const bool has_digit = cell.find_first_of("0123456789") != std::string_view::npos;
    return node_keys_.contains(name_key(cell)) || (has_digit && !numbers_its_ends(cells, *columns));
  };
  if (!is_above_table() && std::ranges::any_of(columns->ends, is_a_name)) return false;
  use_heading(cells, *columns);
  commented_heading_.clear();
  return true;
}

void PlanTable::use_heading(Cells titles, const PlanColumns& columns) {
  if (is_above_table()) {
    titles_passed_ = {};
    early_spares_.clear();
  }
  awaits_chosen_titles_ = false;
  is_layout_told_ = is_layout_told_ && columns == columns_;
  titles_.assign(titles.begin(), titles.end());
  columns_ = columns;
}

void PlanTable::note_unclear_heading(Cells cells) {
  if (is_above_table() && !choice_ && port_columns_under(cells).size() > 2) {
    unclear_heading_.assign(cells.begin(), cells.end());
  }
}

// For a heading with more than two port columns. The default order node,port,node,port is kept if the first two are
// where it expects them, or if the heading is a comment and the first row fits that order. Otherwise the user must
// choose.
Result<> PlanTable::settle_unclear_heading(Cells first_row) {
  const std::vector<std::string> titles = std::exchange(unclear_heading_, {});
  if (titles.empty()) return {};
  const std::vector<size_t> ports = port_columns_under(titles);
  const bool agrees = ports[0] == columns_.ends[0].port && ports[1] == columns_.ends[1].port;
  if (agrees || (titles[0].starts_with('#') && has_both_ports(first_row, columns_))) return {};
  constexpr size_t most_named = 8;
  std::vector<std::string> named;
  for (const size_t port : std::span(ports).first(std::min(ports.size(), most_named))) {
    named.push_back(describe_column(port, titles));
  }
  return fail("the heading has {} port columns: {}; choose with --columns NODE,PORT,NODE,PORT, by title or number",
              ports.size() == 3 ? "three" : std::to_string(ports.size()), join(named, ", "));
}

Result<> PlanTable::read_title(const CsvRow& row) {
  const std::string& text = *std::ranges::find_if(row.cells, std::not_fn(&std::string::empty));
  for (const char separator : {',', ';', '\t'}) {
    const auto parts = split(text, separator);
    if (parts.size() >= 4 && port_in_cell(parts[1], {}) && port_in_cell(parts[3], {})) {
      return fail("'{}' is all in one cell; separate its cells as in the other rows", excerpt_of(text));
    }
  }
  note_unclear_heading(row.cells);
  titles_passed_.add(row.line, text);
  return {};
}

// A stray quote begins a cell that goes on to the next quote, over any rows between.
void PlanTable::note_joined_rows(const CsvRow& row) {
  const size_t first_line = row.line - row.joined_lines.size();
  for (size_t index = 0; index < row.joined_lines.size(); ++index) {
    std::vector<std::string> cells;
    for (std::string_view cell : row.joined_lines[index]) {
      if (cell.ends_with('"')) cell.remove_suffix(1);
      cells.push_back(tidy_cell(cell));
    }
    if (!has_both_ports(cells, columns_)) continue;
    builder_.add_unread_row(first_line + index + 1,
                            fmt::format("the row is inside a cell whose quote opens on line {}", first_line));
  }
}

Result<> PlanTable::read_ends(const CsvRow& row) {
  constexpr size_t most_layouts_told = 5;
  fill_ditto_marks(row.cells);
  const Cells cells = last_row_;
  for (size_t side = 0; side < columns_.ends.size(); ++side) {
    if (!is_spare(cells, side)) continue;
    const WrittenEnd end = IBX_TRY(end_in(cells, columns_.ends[side]));
    if (has_cables_) return builder_.add_row({&end, 1}, {}, row.line);
    early_spares_.push_back({std::string(end.node), end, row.line});
    return {};
  }
  const WrittenEnd first = IBX_TRY(end_in(cells, columns_.ends[0]));
  const WrittenEnd second = IBX_TRY(end_in(cells, columns_.ends[1]));
  has_cables_ = true;
  for (SpareRow& spare : std::exchange(early_spares_, {})) {
    spare.end.node = spare.node;
    IBX_TRY(builder_.add_row({&spare.end, 1}, {}, spare.line));
  }
  if (!std::exchange(is_layout_told_, true) && layouts_.size() < most_layouts_told) {
    layouts_.push_back(describe(columns_, titles_));
  }
  node_keys_.insert({name_key(first.node), name_key(second.node)});
  return builder_.add_row(std::array{first, second}, IBX_TRY(rate_in(cells)), row.line);
}

void PlanTable::fill_ditto_marks(Cells cells) {
  last_row_.resize(cells.size());
  for (size_t column = 0; column < cells.size(); ++column) {
    if (cells[column] != "\"") last_row_[column] = cells[column];
  }
}

bool PlanTable::is_spare(Cells cells, size_t side) const {
  const PlanColumns::EndColumns& near = columns_.ends[side];
  const PlanColumns::EndColumns& far = columns_.ends[1 - side];
  return !cell_at(cells, near.node).empty() && port_at(cells, near) && stands_for_nothing(cell_at(cells, far.node)) &&
         stands_for_nothing(cell_at(cells, far.port));
}

Result<WrittenEnd> PlanTable::end_in(Cells cells, const PlanColumns::EndColumns& end) const {
  for (const size_t column : {end.node, end.port, end.adapter.value_or(end.node)}) {
    const std::string_view cell = cell_at(cells, column);
    if (is_formula_error(cell)) return fail("column {} has a formula with no value ({})", column + 1, cell);
    if (is_utf8(cell)) continue;
    return fail("'{}' in column {} is not UTF-8; save the file as CSV UTF-8", excerpt_of(cell), column + 1);
  }
  const std::string_view name = cell_at(cells, end.node);
  const std::string_view port_text = cell_at(cells, end.port);
  const std::string_view adapter = stands_for_nothing(cell_at(cells, end.adapter)) ? "" : cell_at(cells, end.adapter);
  if (name.empty() || (port_text.empty() && adapter.empty())) {
    return fail("column {} is empty; expected node,port,node,port", (name.empty() ? end.node : end.port) + 1);
  }
  auto port = port_text.empty() ? WrittenPort() : port_in_cell(port_text, name);
  if (!port) {
    return fail(
        "'{}' in column {} is not a port number from 1 to 255, as 'ibx discover -p' shows them{}",
        excerpt_of(port_text), end.port + 1,
        may_be_date(port_text) ? "; a spreadsheet takes a label such as 1/2/1 for a date unless it is text" : "");
  }
  if (port->adapter.empty() && port->number <= most_adapter_ports) port->adapter = adapter;
  const bool is_plain_number = port->number != 0 && port->adapter.empty() && port->chip.empty();
  return WrittenEnd{name, *port, is_plain_number && is_adapter_number_title(cell_at(titles_, end.port))};
}

Result<RateFloor> PlanTable::rate_in(Cells cells) const {
  const auto refusal = [&](size_t column) {
    return fail("'{}' in column {} is not a rate such as 4xHDR, HDR or 200G", excerpt_of(cells[column]), column + 1);
  };
  if (const std::string cell(cell_at(cells, columns_.rate)); !stands_for_nothing(cell) && to_lower(cell) != "auto") {
    auto rate = parse_rate_floor(parse_u64(cell, 10) ? cell + "G" : cell);
    if (!rate) return refusal(columns_.rate.value_or(0));
    const std::string width = to_lower(cell_at(cells, columns_.width));
    if (stands_for_nothing(width) || !rate->leaves_width_open()) return rate;
    rate = parse_rate_floor(width + (width.ends_with('x') ? "" : "x") + cell);
    return rate ? rate : refusal(columns_.width.value_or(0));
  }
  RateFloor rate;
  for (size_t column = 0; column < cells.size(); ++column) {
    if (columns_.is_of_an_end(column) || cells[column].empty()) continue;
    // Under a title such as "Cable type", HDR tells what the cable can do and not what the link must.
    const bool has_title = !cell_at(titles_, column).empty();
    if (const auto exact = parse_link_rate(cells[column])) {
      rate = *exact;
    } else if (const auto loose = parse_rate_floor(cells[column]); loose && !has_title) {
      if (!rate.least.known()) rate = *loose;
    } else if (!has_title && has_shape_of_rate(cells[column])) {
      return refusal(column);
    }
  }
  return rate;
}

}  // namespace ibx
