#pragma once

#include <span>

#include "applets/common/applet.h"
#include "applets/discover/options.h"
#include "collect/discovery.h"

namespace ibx::applets::discover {

struct Fabric {
  std::string via;  // the port, or the cache's file name
  Discovery found;
};

// What a run has gathered, and the ways to print it.
struct Report {
  const Options& options;
  NodeNameMap names;
  std::vector<Fabric> fabrics;
  std::optional<Graph> earlier;  // for --diff
  bool asked_for_fdr10 = true;

  [[nodiscard]] bool is_live() const { return options.load_cache.empty(); }
  // The stock tool's figure, which counts the routes that led to a known node or to silence too.
  [[nodiscard]] size_t max_hops(const Fabric& fabric) const;

  void write_walks(Output& out) const;
  // Gives warnings about what the format could not hold.
  std::vector<std::string> write(Output& out) const;

  // On stderr.
  void explain_failures(const Context& context) const;
  void explain_cost(const Context& context) const;
};

}  // namespace ibx::applets::discover
