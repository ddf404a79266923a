#pragma once

#include "config/node_name_map.h"
#include "routing/path.h"

namespace ibx::routing {

// Where and why a path to `lid` ends, as a clause: "leaf1" has no entry for LID 5.
std::string describe_end(const Graph& graph, const Tables& tables, const Path& path, Lid lid, const NodeNameMap& names);

}  // namespace ibx::routing
