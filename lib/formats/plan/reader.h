#pragma once

#include "formats/plan/choices.h"
#include "model/baseline.h"

namespace ibx {

// Rows of node,port,node,port as a spreadsheet saves them: as CSV, or as an .xlsx workbook.
// Give the result to fit_plan() before it is compared with a fabric.
Result<Baseline> parse_cabling_plan(std::string_view bytes, std::string_view file_name,
                                    const PlanChoices& choices = {});

}  // namespace ibx
