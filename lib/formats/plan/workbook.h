// The text of the cells of an .xlsx workbook.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/file.h"
#include "base/result.h"

namespace ibx {

// Holds for the XML that is unpacked, and again for the cells in memory.
inline constexpr size_t max_unpacked_workbook_size = 128 * mebibyte;

struct Sheet {
  struct Row {
    size_t number;                   // from 1
    std::vector<std::string> cells;  // as tidy_cell() leaves them; the last is not empty
  };
  std::string name;
  std::vector<Row> rows;  // in order, without the empty ones
};

// Also one of a kind that read_workbook() refuses, such as .xls.
bool looks_like_workbook(std::string_view bytes);

// A formula gives the value that was saved with it, or else "#N/A". A merged cell is repeated in each of its rows.
Result<std::vector<Sheet>> read_workbook(std::string_view bytes, std::string_view file_name);

// 0 for "A", 26 for "AA".
std::optional<size_t> column_of_letters(std::string_view letters);

}  // namespace ibx
