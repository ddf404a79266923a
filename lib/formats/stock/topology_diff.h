#pragma once

#include <string_view>

#include "base/result.h"
#include "formats/stock/record_writer.h"

namespace ibx {

// What to compare. The last three apply to the types of node that the first three choose.
struct DiffChecks {
  bool switches = true, adapters = true, routers = true;
  bool cables = true, lids = false, descriptions = false;

  // The stock tool's keys, such as "sw,port,lid"; what is not named is off.
  static Result<DiffChecks> parse(std::string_view keys);
};

// The stock tool's diff: records and lines marked "< " are from `before`, and "> " from `after`.
void write_diff(Output& out, const Graph& before, const Graph& after, const NodeNameMap& names, DiffChecks checks,
                RecordStyle style = {});

}  // namespace ibx
