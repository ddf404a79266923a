#pragma once

#include "applets/common/named_node.h"

namespace ibx::applets {

// What iblinkinfo and ibqueryerrors share: -G, -S and -D, which choose one node, and --load-cache and -o.
class ScanOptions {
 public:
  // `node_option_names` are those of -G and -S.
  void declare(CommandLine& line, std::string_view node_option_names, FabricSource& source);

  [[nodiscard]] bool chooses_node() const { return route_ || !node_.empty(); }
  [[nodiscard]] const std::string& cache() const { return cache_; }
  [[nodiscard]] Question question() const { return chooses_node() ? Question{{address()}} : Question(); }
  // The chosen node or host, whose fabric is then the only one left. As with the stock tools, a GUID that no port has
  // is no failure: it is reported, and no fabric is left.
  Result<std::optional<NamedNodes>> find(const Context& context, std::vector<Snapshot>& fabrics,
                                         const NodeNameMap& names) const;
  [[nodiscard]] TypedAddress address() const;

 private:
  std::optional<Route> route_;
  std::string node_, cache_;
};

}  // namespace ibx::applets
