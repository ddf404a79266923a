#pragma once

#include "model/snapshot.h"
#include "report/link_end.h"

namespace ibx {

// The members "origin", "nodes" and "links" of an open object.
void write_json_graph(JsonWriter& json, const Topology& topology, const NodeNameMap& names);

}  // namespace ibx
