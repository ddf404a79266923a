// What `ibx history` says of one fabric.
#pragma once

#include "base/json_writer.h"
#include "history/event_scope.h"
#include "history/record.h"

namespace ibx::history {

struct HistoryQuestion {
  Period window;                      // with real times at both ends
  const EventScope* scope = nullptr;  // null for the whole fabric
  bool ranks_flaps = false;
};

void write_text(Output& out, Record& record, const HistoryQuestion& question);
// The members of a fabric's object.
void write_json(JsonWriter& json, Record& record, const HistoryQuestion& question);

}  // namespace ibx::history
