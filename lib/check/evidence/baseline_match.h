#pragma once

#include <set>

#include "check/evidence/layout.h"
#include "model/baseline.h"
#include "model/naming/name_index.h"

namespace ibx::check {

// Which nodes of a fabric the members of a baseline are. Ports are given as the first plane of their socket.
class BaselineMatch {
 public:
  // By GUID where the baseline has one, else by name, else by place. It refers to its arguments.
  BaselineMatch(const Baseline& baseline, const Layout& layout);

  // A node that has the name or the place of an absent member, but is another.
  struct Replacement {
    NodeIndex member, node;
  };
  [[nodiscard]] std::span<const Replacement> replacements() const { return replacements_; }

  // Sorted. Several where a plan names a host and not its adapters.
  [[nodiscard]] std::span<const NodeIndex> nodes_of(NodeIndex member) const { return nodes_[member]; }
  [[nodiscard]] bool has(NodeIndex member) const { return !nodes_[member].empty(); }
  [[nodiscard]] bool is_member(NodeIndex node, NodeIndex member) const;
  [[nodiscard]] bool is_unlisted(NodeIndex node) const { return !is_listed_[node]; }
  [[nodiscard]] bool is_of_this_fabric() const { return is_of_this_fabric_; }

  // The baseline's cables, each with both of its port numbers.
  [[nodiscard]] std::vector<Baseline::Cable> cables() const;
  // An adapter that the plan names, if the fabric calls none as the plan does. Any of a host's then stands for it.
  [[nodiscard]] std::optional<std::string> unknown_adapter() const;

  // The ports that a planned end may be.
  [[nodiscard]] std::vector<PortRef> ports_of(PortRef planned) const;
  // One end of the link that is cabled just as planned.
  [[nodiscard]] std::optional<PortRef> find(const Baseline::Cable& cable) const;

  // Unlisted nodes whose names were not read, and which may therefore be any member that is known only by name.
  [[nodiscard]] const std::set<NodeIndex>& nameless() const { return nameless_; }
  // Adapters with a factory description, which were taken for the members that should be in their places.
  [[nodiscard]] std::span<const NodeIndex> factory_named() const { return factory_named_; }

 private:
  void match_by_identity();
  void place_nameless(PortRef known, PortRef named);
  void place_factory_named(PortRef known, PortRef named);
  void find_replacements();
  void replace_by_place(PortRef known, PortRef absent, std::set<NodeIndex>& replaced);
  void add(NodeIndex member, NodeIndex node);
  [[nodiscard]] std::vector<NodeIndex> unlisted_at(PortRef known, PortRef far) const;
  [[nodiscard]] bool has_most_members() const;
  [[nodiscard]] std::vector<NodeIndex> nodes_called(const Baseline::Member& member) const;
  [[nodiscard]] PortNumber port_of_adapter(PortRef adapter, PortRef far) const;
  [[nodiscard]] bool is_port(PortRef port, PortNumber planned) const;

  const Baseline& baseline_;
  const Layout& layout_;
  const Graph& graph_ = layout_.graph;
  NameIndex by_name_;
  bool knows_adapters_;  // some adapter that the plan has in a cell of its own is called so in the fabric
  bool is_of_this_fabric_ = false;
  std::vector<std::vector<NodeIndex>> nodes_;  // by member
  std::vector<bool> is_listed_;                // by node
  std::set<NodeIndex> nameless_;
  std::vector<NodeIndex> factory_named_;
  std::vector<Replacement> replacements_;
};

}  // namespace ibx::check
