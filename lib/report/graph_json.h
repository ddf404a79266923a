#pragma once

#include "base/json_writer.h"
#include "config/node_name_map.h"
#include "model/graph.h"

namespace ibx {

// One end of a cable, as an object that names its node and port.
void write_json_end(JsonWriter& json, const Graph& graph, const NodeNameMap& names, PortRef end);

// The members "origin", "nodes" and "links" of an open object. A graph from a file has no routes.
void write_json_graph(JsonWriter& json, const Graph& graph, const NodeNameMap& names, bool has_routes);

}  // namespace ibx
