#pragma once

#include <ctime>
#include <optional>

#include "formats/stock/record_writer.h"

// The stock ibnetdiscover's reports, byte for byte. The graph must not be empty.
namespace ibx {

struct WalkCost {
  size_t max_hops = 0;
  uint64_t mads = 0;
};

struct TopologyFileOptions {
  RecordStyle style;
  std::time_t generated = 0;
  std::optional<WalkCost> cost;  // two more lines in the header
};

void write_topology_file(Output& out, const Graph& graph, const NodeNameMap& names, const TopologyFileOptions& options);
// A line for each node of one type.
void write_node_list(Output& out, const Graph& graph, const NodeNameMap& names, NodeType type);
// The same as ibhosts, ibswitches and ibrouters give it, from the headings of the records.
void write_node_headings(Output& out, const Graph& graph, const NodeNameMap& names, NodeType type);
// A line for each port, cabled or not.
void write_ports_report(Output& out, const Graph& graph, const NodeNameMap& names);

}  // namespace ibx
