#pragma once

#include <string>
#include <vector>

#include "config/node_name_map.h"
#include "model/graph.h"

namespace ibx {

// A fabric reduced to what fits in a picture. What is inside a switch is left out, and the planes of a cable are one.
struct Sketch {
  // Past these numbers, each switch's hosts become one box, and so do the chips of each director.
  static constexpr size_t most_hosts_shown = 48, most_chips_shown = 64;

  enum class Kind : uint8_t { host, hosts, router, switch_node, director, silent };

  struct Box {
    Kind kind;
    unsigned tier;  // 0 at the bottom
    std::string title, detail;
  };

  // The cables of one rate between two boxes.
  struct Bundle {
    size_t upper, lower;  // places in `boxes`
    LinkRate rate;
    size_t cables;
  };

  std::vector<Box> boxes;  // by tier, then by name
  std::vector<Bundle> bundles;
};

// With `only`, it has those nodes, their cables and what those lead to.
Sketch sketch_of(const Graph& graph, const NodeNameMap& names, std::optional<std::span<const NodeIndex>> only = {});

}  // namespace ibx
