#pragma once

#include "model/baseline.h"

namespace ibx {

// Rows of node,port,node,port as a spreadsheet saves them.
Result<Baseline> parse_cabling_plan(std::string_view text, std::string_view file_name);

}  // namespace ibx
