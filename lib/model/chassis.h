#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/graph.h"

namespace ibx {

// A board of an InfiniScale IV director, whose description gives its place: "MF0;core:IS5100/L02/U1".
struct DirectorBoard {
  bool is_spine = false;
  unsigned slot = 0, chip = 0;
  std::string model;
};

std::optional<DirectorBoard> director_board(const Node& node);
// Whether the port is on the front of a director's line board, where it has the same number.
bool is_external_port(const Node& node, PortNumber port);

// Two or more nodes with one system image GUID.
struct Chassis {
  Guid guid{};
  std::vector<NodeIndex> members;  // in the graph's order
};

// In the order in which the stock tool numbers them.
std::vector<Chassis> find_chassis(const Graph& graph);

// The parts of a managed switch's description, "MF0;NAME:MODEL/U1" or "MF0;NAME:MODEL/SLOT/U1".
struct ManagedName {
  std::string_view name, model, slot, unit;
};

std::optional<ManagedName> parse_managed_name(std::string_view description);

}  // namespace ibx
