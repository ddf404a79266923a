#pragma once

#include "applets/common/fabric_source.h"

namespace ibx::applets {

// What iblinkinfo and ibqueryerrors share: -G, -S and -D, which choose one node, and --load-cache and -o.
class ScanOptions {
 public:
  // `node_option_names` are those of -G and -S.
  void declare(CommandLine& line, std::string_view node_option_names, FabricSource& source);

  [[nodiscard]] bool chooses_node() const { return route_ || !node_.empty(); }
  [[nodiscard]] const std::string& cache() const { return cache_; }
  // A port of the chosen node, whose fabric is then the only one left. As with the stock tools, a GUID that no port has
  // is no failure: it is reported, and no fabric is left.
  Result<std::optional<PortRef>> find(const Context& context, std::vector<Snapshot>& fabrics,
                                      const NodeNameMap& names) const;

 private:
  [[nodiscard]] Result<PortRef> find_in(const Topology& topology, const NodeNameMap& names) const;

  std::optional<Route> route_;
  std::string node_, cache_;
};

}  // namespace ibx::applets
