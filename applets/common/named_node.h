// For a report that takes one address, which may be a host's name.
#pragma once

#include "applets/common/fabric_source.h"
#include "model/node_choice.h"

namespace ibx::applets {

struct NamedNodes {
  std::vector<EndPort> ports;  // the lowest of each node
  NodeChoice choice;           // the same nodes
  bool may_lack_adapters;      // of the host, because they are silent
};

// Leaves the one fabric that has the address; several are a usage error. If none has it, all are left.
Result<NamedNodes> find_named_nodes(std::vector<Snapshot>& fabrics, const TypedAddress& address,
                                    const NodeNameMap& names);

}  // namespace ibx::applets
