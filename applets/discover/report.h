#pragma once

#include <span>

#include "applets/common/applet.h"
#include "applets/discover/options.h"
#include "model/snapshot.h"

namespace ibx::applets::discover {

// The longest route as ibnetdiscover counts it: routes that led to a known node, or got no answer, count too.
size_t stock_max_hops(const Topology& topology);

// What a run has gathered, and the ways to print it.
struct DiscoveryReport {
  const Options& options;
  const NodeNameMap& names;
  std::vector<Snapshot> fabrics;
  std::optional<Graph> earlier;  // for --diff

  void write_walks(Output& out) const;
  // Gives warnings about what the format could not hold.
  Result<std::vector<std::string>> write(const Context& context, Output& out) const;

  // Prints each node's route, and the MADs and time used, on stderr.
  void explain_cost(const Context& context) const;
};

}  // namespace ibx::applets::discover
