#include "formats/csv.h"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "base/lines.h"
#include "base/text.h"

namespace ibx {
namespace {

// A quoted cell may go on over several lines.
class RowSplitter {
 public:
  explicit RowSplitter(char separator) : separator_(separator) {}

  void add(std::string_view line) {
    if (quoted_) {
      cells_.back() += ' ';
    } else {
      cells_.assign(1, {});
    }
    for (size_t at = 0; at < line.size(); ++at) {
      if (quoted_ && line.substr(at).starts_with("\"\"")) {
        cells_.back() += line[at++];
      } else if (line[at] == '"' && (quoted_ || trim(cells_.back()).empty())) {
        quoted_ = !quoted_;
      } else if (line[at] == separator_ && !quoted_) {
        cells_.emplace_back();
      } else {
        cells_.back() += line[at];
      }
    }
    if (!quoted_) std::ranges::for_each(cells_, tidy);
  }

  // A quote that a comment leaves open ends with its line.
  void add_comment(std::string_view line) {
    add(line);
    if (std::exchange(quoted_, false)) std::ranges::for_each(cells_, tidy);
  }

  [[nodiscard]] bool within_quotes() const { return quoted_; }
  [[nodiscard]] std::span<const std::string> cells() const { return cells_; }

 private:
  // Text that was pasted into a spreadsheet brings no-break spaces along.
  static void tidy(std::string& cell) {
    constexpr std::string_view no_break_space = "\xc2\xa0";
    for (size_t at = 0; (at = cell.find(no_break_space, at)) != std::string::npos;) cell.replace(at, 2, " ");
    cell = std::string(trim(cell));
  }

  char separator_;
  bool quoted_ = false;
  std::vector<std::string> cells_;
};

bool is_comment_line(std::string_view line) { return trim(line).starts_with('#'); }

// Comments count only where the rest cannot decide.
std::pair<size_t, size_t> count_full_rows(std::string_view text, char separator, size_t columns) {
  RowSplitter row(separator);
  size_t rows = 0, comments = 0;
  // What is wrong with the text is reported when it is read in earnest.
  static_cast<void>(for_each_line(text, {}, [&](const Line& line) -> Result<> {
    const bool is_comment = !row.within_quotes() && is_comment_line(line.text);
    is_comment ? row.add_comment(line.text) : row.add(line.text);
    (is_comment ? comments : rows) += !row.within_quotes() && row.cells().size() >= columns ? 1 : 0;
    return {};
  }));
  return {rows, comments};
}

}  // namespace

Result<> for_each_csv_row(std::string_view text, std::string_view file_name, size_t columns,
                          const std::function<Result<>(const CsvRow&)>& visit) {
  RowSplitter row(std::ranges::max(std::array{'\t', ',', ';'}, {}, [&](char separator) {
    return count_full_rows(text.substr(0, max_line_length), separator, columns);
  }));
  size_t first_line = 0;
  IBX_TRY(for_each_line(text, file_name, [&](const Line& line) -> Result<> {
    if (!row.within_quotes()) first_line = line.number;
    const bool is_comment = !row.within_quotes() && is_comment_line(line.text);
    is_comment ? row.add_comment(line.text) : row.add(line.text);
    return row.within_quotes() ? Result<>() : visit({row.cells(), line.number, is_comment});
  }));
  if (row.within_quotes()) return fail("{}:{}: a quote is never closed: is the file cut off?", file_name, first_line);
  return {};
}

}  // namespace ibx
