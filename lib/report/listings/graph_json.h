#pragma once

#include "formats/stock/link_list.h"
#include "model/snapshot.h"
#include "report/link_end.h"

namespace ibx {

// The members "origin", "nodes" and "links" of an open object.
void write_json_graph(JsonWriter& json, const Topology& topology, const NodeNameMap& names);
// Just "nodes", with those of these types.
void write_json_nodes(JsonWriter& json, const Topology& topology, const NodeNameMap& names,
                      std::span<const NodeType> types);
// The member "ports": each chosen port with its state, its rate and its peer.
void write_json_ports(JsonWriter& json, const Graph& graph, const LinkChoice& choice, const NodeNameMap& names);

}  // namespace ibx
