#pragma once

#include "base/json_writer.h"
#include "collect/discovery.h"
#include "config/node_name_map.h"

namespace ibx {

// The member "failures" of an open object.
void write_json_failures(JsonWriter& json, const Discovery& discovery, const NodeNameMap& names);

}  // namespace ibx
