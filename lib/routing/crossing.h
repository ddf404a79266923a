// Whose routes cross some trunks now. It says nothing of the routes that they would get instead.
#pragma once

#include <set>

#include "model/snapshot.h"

namespace ibx::routing {

struct Crossing {
  enum class Basis : uint8_t {
    tables,
    shortest_paths,  // with adaptive routing, or where the tables are not known: any of them may be taken
    unknown,         // the hosts have no LIDs, or the fabric is not routed by shortest paths
  };

  Basis basis = Basis::tables;
  uint64_t routes = 0, all_routes = 0;         // from one host's port to another's, on each plane
  std::vector<PortRef> sources, destinations;  // end ports, in order
  std::vector<bool> in_group;                  // whether one of them is between two ports of that group
};

// A stable name for JSON.
std::string_view to_string(Crossing::Basis basis);

// `trunks` has both ends of each. The end ports in `left_out`, which are in order, have no routes.
Crossing find_crossing(const Snapshot& snapshot, const std::set<PortRef>& trunks, std::span<const PortRef> left_out,
                       std::span<const std::vector<PortRef>> groups = {});

}  // namespace ibx::routing
