// A link as the stock iblinkinfo and ibqueryerrors write it.
#pragma once

#include "model/naming/names.h"

namespace ibx::link_text_parts {

// "   3[  ]": the port's number, and its number on the front of a director.
std::string numbers(const Node& node, PortNumber port);
// "( 4X      25.78125 Gbps Active/  LinkUp)". The port must have been read.
std::string state(const Node& node, PortNumber port);
// `     6    1[  ] "gpu01 mlx5_0" (Could be 4X )`, for a port that has a peer; else as for a port that is down.
std::string far_end(const Graph& graph, PortRef port, const NodeNameMap& names, bool with_guid);

}  // namespace ibx::link_text_parts
