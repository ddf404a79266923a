#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "config/node_name_map.h"
#include "model/graph.h"
#include "wire/sa_records.h"

namespace ibx {

// A port that has an address of its own: a switch's port 0, or any port of another node.
struct EndPort {
  Guid node_guid{};
  Guid port_guid{};
  PortNumber number = 0;
  Lid lid{};
  uint8_t lmc = 0;  // zero where unknown
  std::string description;
  std::optional<Route> route;  // one that arrives at this very port
  NodeType type = NodeType::adapter;
};

// The end ports of a fabric, as the SA or a discovery saw them. A node with several is found by its lowest.
class Directory {
 public:
  explicit Directory(std::span<const NodeRecord> records);
  explicit Directory(const Graph& graph);

  [[nodiscard]] Result<EndPort> find(Lid lid) const;
  // A port's GUID, or else a node's.
  [[nodiscard]] Result<EndPort> find(Guid guid) const;
  // By the rule of NameIndex. Where several nodes fit equally well, the error lists them.
  [[nodiscard]] Result<EndPort> find(std::string_view name, const NodeNameMap& names) const;
  // Those nodes, however many they are.
  [[nodiscard]] Result<std::set<Guid>> nodes_called(std::string_view name, const NodeNameMap& names) const;

 private:
  std::vector<EndPort> ports_;
};

}  // namespace ibx
