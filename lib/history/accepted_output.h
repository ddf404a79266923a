// What `ibx accept` prints. The JSON is the members of a fabric's object.
#pragma once

#include "base/json_writer.h"
#include "check/finding.h"
#include "history/accepted.h"

namespace ibx::history {

struct Acceptance {
  const AcceptedFabric &before, &after;
  const NodeNameMap& names;
  const check::Verdict& objections;
  bool is_done;
};
void write_text(Output& out, const Acceptance& acceptance);
void write_json(JsonWriter& json, const Acceptance& acceptance);

// Each manager and cable.
void write_contents(Output& out, const AcceptedFabric& fabric);
void write_contents(JsonWriter& json, const AcceptedFabric& fabric);

}  // namespace ibx::history
