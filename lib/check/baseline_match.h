#pragma once

#include <set>

#include "config/node_name_map.h"
#include "model/baseline.h"
#include "model/name_index.h"

namespace ibx::check {

// Which nodes of a fabric the members of a baseline are.
class BaselineMatch {
 public:
  // By GUID where the baseline has one, else by name.
  BaselineMatch(const Baseline& baseline, const Graph& graph, const NodeNameMap& names);

  // Gives an absent member the stranger that has its name or stands in its place. Returns those members.
  std::vector<NodeIndex> adopt_strangers(std::span<const Baseline::Cable> cables);

  // Sorted. Several where a plan names a host and not its adapters.
  [[nodiscard]] std::span<const NodeIndex> nodes_of(NodeIndex member) const { return nodes_[member]; }
  [[nodiscard]] bool has(NodeIndex member) const { return !nodes_[member].empty(); }
  [[nodiscard]] bool is_stranger(NodeIndex node) const { return !is_member_[node]; }
  // Some hosts are on several fabrics, so a few of them prove nothing.
  [[nodiscard]] bool is_of_this_fabric() const;

  // The baseline's cables, each with both of its port numbers.
  [[nodiscard]] std::vector<Baseline::Cable> cables() const;
  // An adapter that the plan names, if the fabric calls none as the plan does. Any of a host's then stands for it.
  [[nodiscard]] std::optional<std::string> unknown_adapter() const;

  // The ports that a planned end may be.
  [[nodiscard]] std::vector<PortRef> ports_of(PortRef planned) const;
  // One end of the link that is cabled just as planned.
  [[nodiscard]] std::optional<PortRef> find(const Baseline::Cable& cable) const;

  // Strangers whose names were not read, and which may therefore be any member that is known only by name.
  [[nodiscard]] const std::set<NodeIndex>& nameless() const { return nameless_; }

 private:
  void place_nameless(PortRef known, PortRef named);
  void assign(NodeIndex member, std::vector<NodeIndex> nodes);
  [[nodiscard]] std::vector<NodeIndex> nodes_called(const Baseline::Member& member) const;
  [[nodiscard]] PortNumber port_of_adapter(PortRef adapter, PortRef far) const;
  bool adopt_by_place(PortRef known, PortRef absent);

  const Baseline& baseline_;
  const Graph& graph_;
  NameIndex by_name_;
  bool knows_adapters_;  // some adapter that the plan has in a cell of its own is called so in the fabric
  std::vector<std::vector<NodeIndex>> nodes_;  // by member
  std::vector<bool> is_member_;                // by node
  std::set<NodeIndex> nameless_;
};

}  // namespace ibx::check
