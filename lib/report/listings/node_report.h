// The report of `ibx nodes`.
#pragma once

#include "model/analysis/hardware_limits.h"
#include "report/link_end.h"

namespace ibx {

class NodeReport {
 public:
  NodeReport(const Snapshot& snapshot, const HardwareLimits& limits, const NodeNameMap& names);

  // The verdict, a table of switches, one of other nodes, and the versions of firmware by model. Each table has every
  // troubled node, and at most so many others.
  void write_text(Output& out, size_t most_untroubled = SIZE_MAX) const;
  // The members "nodes" and "firmware".
  void write_json(JsonWriter& json) const;

 private:
  [[nodiscard]] LinkEnd end_of(const NodeFacts& node) const;
  void write_verdict(Output& out) const;
  void write_table(Output& out, bool of_switches, size_t most_untroubled) const;
  void write_summary(Output& out) const;
  void write_node(JsonWriter& json, const NodeFacts& node) const;

  const Snapshot& snapshot_;
  const Graph& graph_ = snapshot_.graph();
  const HardwareLimits& limits_;
  LinkEnds ends_;
  std::vector<NodeFacts> nodes_;  // switches first, then by name
};

}  // namespace ibx
