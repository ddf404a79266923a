#pragma once

#include <string>
#include <unordered_map>
#include <unordered_set>

#include "model/naming/names.h"

namespace ibx {

// The names that several nodes have, as unmanaged switches and unnamed adapters do.
class RepeatedNames {
 public:
  RepeatedNames() = default;
  RepeatedNames(const Graph& graph, const NodeNameMap& names) {
    for (const Node& node : graph.nodes()) add(name_of(node, names), node.guid());
  }

  void add(const std::string& name, Guid node_guid) {
    if (first_owners_.try_emplace(name, node_guid).first->second != node_guid) repeated_.insert(name);
  }
  [[nodiscard]] bool contains(const std::string& name) const { return repeated_.contains(name); }

 private:
  std::unordered_map<std::string, Guid> first_owners_;
  std::unordered_set<std::string> repeated_;
};

}  // namespace ibx
