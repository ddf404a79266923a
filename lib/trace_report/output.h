#pragma once

#include "trace_report/report.h"

namespace ibx::trace {

void write_text(Output& out, const TraceReport& report);
// The members of a fabric's object.
void write_json(JsonWriter& json, const TraceReport& report);

}  // namespace ibx::trace
