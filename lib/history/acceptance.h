// From one accepted fabric to the next.
#pragma once

#include <set>

#include "history/accepted.h"
#include "model/naming/name_index.h"
#include "report/link_end.h"

namespace ibx::history {

// One line of what an acceptance changes.
struct AcceptedChange {
  enum class Sign : char { added = '+', removed = '-', changed = '~' };
  Sign sign;
  std::string_view what;  // "node", "cable" or "manager"
  std::string text;
};

// Whether they have a switch in common.
bool are_one_fabric(const AcceptedFabric& a, const AcceptedFabric& b, const NodeNameMap& names);

// Adds its members, in their order.
void add_members(NameIndex& index, const AcceptedFabric& fabric, const NodeNameMap& names);

// `before`, with the cables and managers of the chosen members as `offered` has them. `chosen` counts the members of
// `before` and then those of `offered`.
AcceptedFabric with_part(const AcceptedFabric& before, const AcceptedFabric& offered, const std::set<NodeIndex>& chosen,
                         const NodeNameMap& names);

AcceptedFabric joined(const AcceptedFabric& a, const AcceptedFabric& b, const NodeNameMap& names);

// Nodes first. The cables of a node that comes or goes are left to its line.
std::vector<AcceptedChange> changes_between(const AcceptedFabric& before, const AcceptedFabric& after,
                                            const NodeNameMap& names);

LinkEnd accepted_end(const AcceptedFabric& fabric, PortRef port);
// "leaf1" port 3 <-> "gpu01 mlx5_0" port 1 at 4xHDR
std::string cable_text(const AcceptedFabric& fabric, const Baseline::Cable& cable);
// "head01 mlx5_0" port 1 (master, priority 14)
std::string manager_text(const AcceptedFabric& fabric, const AcceptedManager& manager);

}  // namespace ibx::history
