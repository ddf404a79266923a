// The report of `ibx nodes`.
#pragma once

#include "model/hardware_limits.h"
#include "report/link_end.h"

namespace ibx {

class NodeReport {
 public:
  NodeReport(const Snapshot& snapshot, const HardwareLimits& limits, const NodeNameMap& names);

  // A table of switches, one of other nodes, and the versions of firmware by model.
  void write_text(Output& out) const;
  // The members "nodes" and "firmware".
  void write_json(JsonWriter& json) const;

 private:
  [[nodiscard]] LinkEnd end_of(const NodeFacts& node) const;
  void write_table(Output& out, bool of_switches) const;
  void write_summary(Output& out) const;
  void write_node(JsonWriter& json, const NodeFacts& node) const;

  const Graph& graph_;
  const HardwareLimits& limits_;
  LinkEnds ends_;
  std::vector<NodeFacts> nodes_;  // switches first, then by name
};

}  // namespace ibx
