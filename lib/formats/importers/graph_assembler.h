// What the readers of other tools' text share: limits, cables that must agree, and unknowns.
#pragma once

#include <map>

#include "base/result.h"
#include "model/snapshot.h"

namespace ibx {

// One fabric as another tool described it.
struct ImportedFabric {
  Snapshot snapshot;
  std::vector<std::string> warnings;  // each begins with the file's name
};

// Refuses a node past max_nodes or max_ports.
Result<NodeIndex> add_within_limits(Graph& graph, const NodeInfo& info);

// As store_rate, but says nothing of what the port supports or has enabled. The port and its end port need a PortInfo.
void store_active_rate(Node& node, PortNumber number, LinkRate rate);

// Errors name no line: the caller knows which one it is reading.
class GraphAssembler {
 public:
  explicit GraphAssembler(Graph& graph) : graph_(graph) {}

  // Refuses port 0 of an adapter, and a port beyond the node's last.
  [[nodiscard]] Result<PortRef> port(NodeIndex node, uint64_t number) const;
  // A cable may be given from both ends, but a port has only one.
  Result<> connect(PortRef a, PortRef b, size_t line);
  // These files do not say where they were made, and a walk has to begin somewhere.
  void guess_origin();

  [[nodiscard]] std::string label(PortRef ref) const;

 private:
  Graph& graph_;
  std::map<PortRef, size_t> cabled_on_line_;
};

// Puts "FILE:LINE: " before an error.
Result<> at_line(std::string_view file_name, size_t line, const Result<>& result);

}  // namespace ibx
