#include "formats/csv.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/lines.h"
#include "base/text.h"
#include "base/utf8.h"

namespace ibx {
namespace {

bool begins_formula(std::string_view text) {
  const size_t first = text.find_first_not_of(" \"");
  return first != std::string_view::npos && std::string_view("=+-@").find(text[first]) != std::string_view::npos;
}

// Where lists are separated by semicolons, a spreadsheet begins a new cell after each, in spite of the quotes.
bool may_begin_cell(std::string_view cell, size_t at) { return at == 0 || cell[at - 1] == ';'; }

// A quoted cell may go on over several lines.
class RowSplitter {
 public:
  // The lines that are added must be parts of `text`.
  RowSplitter(std::string_view text, char separator) : text_(text), separator_(separator) {}

  // A quote that a comment leaves open ends with its line.
  void add(std::string_view line, bool is_comment) {
    if (quoted_) {
      cells_.back() += ' ';
      joined_lines_.push_back(split(line, separator_));
    } else {
      cells_.assign(1, {});
      joined_lines_.clear();
    }
    const auto start = static_cast<size_t>(line.data() - text_.data());
    for (size_t at = 0; at < line.size(); ++at) {
      if (quoted_ && line.substr(at).starts_with("\"\"")) {
        cells_.back() += line[at++];
      } else if (line[at] == '"' && (quoted_ || (trim(cells_.back()).empty() && !is_ditto_mark(start + at)))) {
        quoted_ = !quoted_;
      } else if (line[at] == separator_ && !quoted_) {
        cells_.emplace_back();
      } else {
        cells_.back() += line[at];
      }
    }
    if (is_comment) quoted_ = false;
    if (quoted_) return;
    for (std::string& cell : cells_) cell = tidy_cell(cell);
  }

  [[nodiscard]] bool within_quotes() const { return quoted_; }
  [[nodiscard]] std::span<const std::string> cells() const { return cells_; }
  [[nodiscard]] std::span<const std::vector<std::string_view>> joined_lines() const { return joined_lines_; }

 private:
  [[nodiscard]] bool is_edge_of_cell(size_t at) const {
    return at >= text_.size() || text_[at] == separator_ || text_[at] == '\n' || text_[at] == '\r';
  }

  // A quote that is alone in its cell is a ditto mark. But if the next quote follows some text, this one opens a quoted
  // cell and that one closes it.
  [[nodiscard]] bool is_ditto_mark(size_t quote) const {
    if (!is_edge_of_cell(text_.find_first_not_of(' ', quote + 1))) return false;
    const size_t next = text_.find('"', quote + 1);
    if (next == std::string_view::npos) return true;
    return is_edge_of_cell(text_.find_last_not_of(' ', next - 1));
  }

  std::string_view text_;
  char separator_;
  bool quoted_ = false;
  std::vector<std::string> cells_;
  std::vector<std::vector<std::string_view>> joined_lines_;
};

bool is_comment_line(std::string_view line) { return trim(line).starts_with('#'); }

// Counts the rows, and apart from them the comments, that have at least `columns` cells. The comments only break a tie
// between separators.
std::pair<size_t, size_t> count_full_rows(std::string_view text, char separator, size_t columns) {
  RowSplitter row(text, separator);
  size_t rows = 0, comments = 0;
  // Errors are ignored here: for_each_csv_row() meets and reports them.
  static_cast<void>(for_each_line(text, {}, [&](const Line& line) -> Result<> {
    const bool is_comment = !row.within_quotes() && is_comment_line(line.text);
    row.add(line.text, is_comment);
    (is_comment ? comments : rows) += !row.within_quotes() && row.cells().size() >= columns ? 1 : 0;
    return {};
  }));
  return {rows, comments};
}

}  // namespace

std::string tidy_cell(std::string_view cell) {
  cell = trim(cell);
  std::string text;
  for (size_t at = 0; at < cell.size(); ++at) {
    if (cell[at] != '\'' || !may_begin_cell(cell, at) || !begins_formula(cell.substr(at + 1))) text += cell[at];
  }
  return std::string(trim(with_plain_spaces(text)));
}

Result<> for_each_csv_row(std::string_view text, std::string_view file_name, size_t columns,
                          const std::function<Result<>(const CsvRow&)>& visit) {
  RowSplitter row(text, std::ranges::max(std::array{'\t', ',', ';'}, {}, [&](char separator) {
                    return count_full_rows(text.substr(0, max_line_length), separator, columns);
                  }));
  size_t first_line = 0;
  IBX_TRY(for_each_line(text, file_name, [&](const Line& line) -> Result<> {
    if (!row.within_quotes()) first_line = line.number;
    const bool is_comment = !row.within_quotes() && is_comment_line(line.text);
    row.add(line.text, is_comment);
    return row.within_quotes() ? Result<>() : visit({row.cells(), line.number, is_comment, row.joined_lines()});
  }));
  if (row.within_quotes()) return fail("{}:{}: a quote is never closed: is the file cut off?", file_name, first_line);
  return {};
}

void write_csv_row(Output& out, std::span<const std::string> cells) {
  for (const std::string& given : cells) {
    // One stray byte, as from a module's blank memory, would make an importer refuse the whole file.
    const std::string cell = is_utf8(given) ? without_controls(given) : printable_ascii(given);
    std::string text;
    for (size_t at = 0; at < cell.size(); ++at) {
      if (may_begin_cell(cell, at) && begins_formula(std::string_view(cell).substr(at)) && !parse_decimal(cell))
        text += '\'';
      text.append(cell[at] == '"' ? 2 : 1, cell[at]);
    }
    const bool needs_quotes = text.find_first_of(",;\"") != std::string::npos || trim(text).starts_with('#');
    out.print("{0}{1}{2}{1}", &given == cells.data() ? "" : ",", needs_quotes ? "\"" : "", text);
  }
  out.write("\n");
}

}  // namespace ibx
