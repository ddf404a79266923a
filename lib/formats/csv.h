#pragma once

#include <functional>
#include <span>
#include <string>

#include "base/output.h"
#include "base/result.h"

namespace ibx {

struct CsvRow {
  std::span<const std::string> cells;  // trimmed; at least one
  size_t line;                         // on which it ends
  bool is_comment;                     // the line begins with #, as some headings and rows do too
  // For a row whose quoted cell spans lines: each line after the first, split as if it were a row of its own, so that a
  // stray quote can be reported. The last is on `line`.
  std::span<const std::vector<std::string_view>> joined_lines;
};

// Without blanks around it, no-break spaces, or the apostrophes by which write_csv_row() keeps it from being a formula.
std::string tidy_cell(std::string_view cell);

// A cell that is only a quote is a ditto mark, and is given as it stands.
// Cells are separated by whichever of comma, semicolon and tab most often gives `columns` of them.
// Errors begin with "FILE:LINE: ".
Result<> for_each_csv_row(std::string_view text, std::string_view file_name, size_t columns,
                          const std::function<Result<>(const CsvRow&)>& visit);

// No spreadsheet takes a cell for a formula: an apostrophe goes before a leading = + - or @, except in a number.
// Control characters become '?'.
void write_csv_row(Output& out, std::span<const std::string> cells);

}  // namespace ibx
