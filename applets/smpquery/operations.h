#pragma once

#include <functional>

#include "base/json_writer.h"
#include "config/node_name_map.h"
#include "node/smp_reader.h"

namespace ibx::applets::smpquery {

// One question, and where its answer goes.
struct Query {
  SmpReader reader;
  PortNumber port = 0;
  bool extended_speeds = false;
  Keys keys = Keys::hidden;
  std::function<const NodeNameMap&()> names;  // reads the map, which few attributes need
  Output& out;
  JsonWriter* json = nullptr;  // with --json: the open object that the answer's members go into, in place of `out`
};

struct Operation {
  std::string_view name, alias;
  bool takes_port;
  Result<> (*run)(Query& query);
};

std::span<const Operation> operations();
// By name or alias, in either case; null if there is none.
const Operation* find_operation(std::string_view name);

}  // namespace ibx::applets::smpquery
