#pragma once

#include <string>
#include <vector>

#include "config/node_name_map.h"
#include "model/graph.h"

// The shape of a fabric as people speak of it: hosts below, then leaves, then spines.
namespace ibx {

// The adapter inside a switch that does SHARP's arithmetic.
bool is_aggregation_node(const Node& node);
bool is_host_adapter(const Node& node);
// A switch that is set up for splitter cables, and so has two ports for each socket.
bool is_in_split_mode(const Node& node);

// The switches that a node is cabled to, each once, in the order of its ports.
std::vector<NodeIndex> neighbouring_switches(const Graph& graph, NodeIndex index);

// By node: 1 for a leaf, one more for each cable between a switch and the nearest leaf, and 0 for other nodes.
// A few hosts on a switch that joins much fuller ones, such as a subnet manager on a spine, do not make it a leaf.
// A switch with no hosts is a leaf if it has the same neighbours as one.
std::vector<unsigned> find_tiers(const Graph& graph);

// A switch's name without the wrapping of a managed switch: "MF0;leaf-1:MQM8700/U1" gives "leaf-1".
std::string short_name_of(const Node& node, const NodeNameMap& names);

// Orders numbers within text by value: "node9" before "node10".
bool naturally_before(const std::string& a, const std::string& b);

}  // namespace ibx
