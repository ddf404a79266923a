#pragma once

#include "base/json_writer.h"
#include "node/port_control.h"

namespace ibx::applets::portstate {

// What was done at one port.
struct Outcome {
  LinkEnd at;
  Route route;
  std::optional<LinkEnd> far_end;
  bool used_other_end = false;
  PortChange change;  // in a dry run, as it would be sent
};

// `action` is empty where the port is only read.
void write_text(Output& out, const Outcome& outcome, std::string_view action, bool is_dry_run);
void write_json(JsonWriter& json, const Outcome& outcome, std::string_view action, bool is_dry_run);

}  // namespace ibx::applets::portstate
