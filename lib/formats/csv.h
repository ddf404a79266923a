#pragma once

#include <functional>
#include <span>
#include <string>

#include "base/result.h"

namespace ibx {

struct CsvRow {
  std::span<const std::string> cells;  // trimmed; at least one
  size_t line;                         // on which it ends
  bool is_comment;                     // the line begins with #, as some headings and rows do too
};

// Cells are separated by whichever of comma, semicolon and tab most often gives `columns` of them.
// Errors begin with "FILE:LINE: ".
Result<> for_each_csv_row(std::string_view text, std::string_view file_name, size_t columns,
                          const std::function<Result<>(const CsvRow&)>& visit);

}  // namespace ibx
