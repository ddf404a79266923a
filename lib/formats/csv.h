#pragma once

#include <functional>
#include <span>
#include <string>

#include "base/result.h"

namespace ibx {

// Calls `visit` with the trimmed cells of each row, and the line on which the row ends. Cells are separated by
// whichever of comma, semicolon and tab most often gives `columns` of them. Errors begin with "FILE:LINE: ".
Result<> for_each_csv_row(std::string_view text, std::string_view file_name, size_t columns,
                          const std::function<Result<>(std::span<const std::string> cells, size_t line)>& visit);

}  // namespace ibx
