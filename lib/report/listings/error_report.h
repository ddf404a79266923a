// The stock ibqueryerrors's report on a snapshot.
#pragma once

#include <set>

#include "model/node_choice.h"
#include "report/link_end.h"

namespace ibx {

struct ErrorReportOptions {
  std::set<NodeType> types;  // empty for all
  NodeChoice nodes;
  std::vector<std::pair<Counter, std::optional<uint64_t>>> thresholds;  // in the file's order; none is off
  std::vector<Counter> suppressed;
  bool with_traffic = false, traffic_only = false, with_details = false, with_links = false;

  // The counters that the report needs.
  [[nodiscard]] CounterSet counters() const;
  // In order: every port that the chosen nodes have shown, idle ones and an enhanced port 0 too.
  [[nodiscard]] std::vector<PortRef> ports(const Graph& graph) const;
};

// The twelve error counters and PortXmitWait.
inline constexpr CounterSet reported_errors = CounterSet::from_to(Counter::xmit_wait, Counter::vl15_dropped);

class ErrorReport {
 public:
  // All three must outlive it.
  ErrorReport(const Snapshot& snapshot, const ErrorReportOptions& options, const NodeNameMap& names);

  void write_text(Output& out) const;
  // The members of a fabric's object.
  void write_json(JsonWriter& json) const;
  [[nodiscard]] size_t bad_ports() const { return bad_ports_; }

 private:
  struct Row {
    PortReading reading;         // of port all_ports for a switch's sum
    std::vector<Counter> shown;  // in the order of printing
  };

  void add_node(std::span<const PortRef> ports);
  [[nodiscard]] Row judge(const PortReading& reading) const;
  void write_row(Output& out, const Row& row) const;

  const Snapshot& snapshot_;
  const ErrorReportOptions& options_;
  const NodeNameMap& names_;
  std::array<uint64_t, counter_count> limits_{};
  std::vector<Row> rows_;
  size_t nodes_checked_ = 0, bad_nodes_ = 0, ports_checked_ = 0, bad_ports_ = 0, failed_queries_ = 0;
};

}  // namespace ibx
