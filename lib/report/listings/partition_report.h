// What `ibx partitions` prints.
#pragma once

#include "model/analysis/memberships.h"
#include "model/hosts.h"
#include "model/snapshot.h"
#include "report/link_end.h"

namespace ibx {

// Whether the end ports of one host can talk to those of another.
struct PartitionReach {
  struct Pair {
    PortRef from, to;
    std::optional<std::vector<uint16_t>> partitions;  // that let them; none if a table was not read
  };

  std::vector<Pair> pairs;

  // By any pair. None if that depends on what was not read.
  [[nodiscard]] std::optional<bool> can_talk() const;
};

// It refers to its arguments.
class PartitionReport {
 public:
  PartitionReport(const Graph& graph, const Partitions& partitions, const NodeNameMap& names)
      : graph_(graph), partitions_(partitions), names_(names) {}

  [[nodiscard]] PartitionReach reach(std::span<const PortRef> from, std::span<const PortRef> to) const;

  void write_text(Output& out) const;
  void write_text(Output& out, const PartitionReach& reach) const;
  // Members of an open object.
  void write_json(JsonWriter& json) const;
  void write_json(JsonWriter& json, const PartitionReach& reach) const;

 private:
  // "gpu[01-16], store1 mlx5_2, 4 switches"
  [[nodiscard]] std::string members_text(std::span<const PortRef> ports) const;
  void write_memberships(Output& out, const std::vector<PortRef>& ports) const;

  const Graph& graph_;
  const Partitions& partitions_;
  const NodeNameMap& names_;
  const LinkEnds ends_{graph_, names_};
  const Hosts hosts_{graph_, names_};
  const std::vector<Partition> list_ = list_partitions(partitions_);
};

}  // namespace ibx
