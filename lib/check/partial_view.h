// A verdict about a few nodes from the subnet manager's view of a fabric, with counters of only some ports.
#pragma once

#include "check/diagnosis.h"

namespace ibx::check {

// The ports whose counters are needed to judge these, in order. Beside them, those are the ports that are down on their
// switches and on all switches above the leaves, which show whether a trunk or the leaf of a rail has gone.
std::vector<PortRef> with_related_down_ports(const Graph& graph, std::span<const PortRef> ports);
// The same for `check`. With a baseline's counters it adds those switches' trunks, which show a restart.
std::vector<PortRef> ports_to_read(const Graph& graph, std::span<const PortRef> chosen, const Criteria& criteria);

// Of an examination that has been limited to its scope: whether the whole fabric could tell more, or otherwise. It
// could unless all was checked, and each finding rests on the two ends of its cables alone.
bool needs_whole_fabric(const Examination& examination);
// Whether falls were put down to the restart of a node, which only cables that were not read could confirm.
bool has_unproven_restart(const Evidence& evidence);

}  // namespace ibx::check
