// For a report that takes one address, which may be a host's name.
#pragma once

#include "applets/common/fabric_source.h"
#include "model/node_choice.h"

namespace ibx::applets {

struct NamedNodes {
  std::vector<EndPort> ports;  // each node's port with the lowest number
  NodeChoice choice;           // the same nodes
  bool may_lack_adapters;      // the host may have more adapters, which did not answer
};

// Removes from `fabrics` all but the one that has the address. It is an error if several have it, or none.
Result<NamedNodes> find_named_nodes(std::vector<Snapshot>& fabrics, const TypedAddress& address,
                                    const NodeNameMap& names);

}  // namespace ibx::applets
