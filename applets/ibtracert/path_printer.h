#pragma once

#include "base/output.h"
#include "config/node_name_map.h"
#include "routing/path.h"

namespace ibx::applets::ibtracert {

// The stock tool's lines. The graph may grow between calls.
class PathPrinter {
 public:
  PathPrinter(Output& out, const Graph& graph, const NodeNameMap& names, bool brief)
      : out_(out), graph_(graph), names_(names), brief_(brief) {}

  // `heading` is "From", "To" or a warning.
  void print_end(std::string_view heading, PortRef port) const;
  // Leaves out the last hop of a path that fails inside a node, as the stock tool does: that queries a node before it
  // prints the hop into it.
  void print_hops(const routing::Path& path) const;
  void print_multicast_path(PortRef source, std::span<const routing::Hop> hops) const;

 private:
  void print_multicast_end(std::string_view heading, PortRef port) const;
  [[nodiscard]] std::string lids_and_name(PortRef port) const;

  Output& out_;
  const Graph& graph_;
  const NodeNameMap& names_;
  bool brief_;
};

}  // namespace ibx::applets::ibtracert
