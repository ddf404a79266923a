#pragma once

#include "config/node_name_map.h"
#include "model/graph.h"

namespace ibx {

inline std::string name_of(const Node& node, const NodeNameMap& names) {
  return names.name_of(node.guid(), node.description.text());
}

// None if the node's description was not read and the map does not name it.
inline std::optional<std::string> known_name_of(const Node& node, const NodeNameMap& names) {
  if (node.description_unread && !names.names().contains(node.guid())) return std::nullopt;
  return name_of(node, names);
}

}  // namespace ibx
