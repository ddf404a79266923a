#pragma once

#include "mad/smp.h"
#include "model/snapshot.h"

// Single reads of one switch's tables.
namespace ibx {

// A Get for a switch of the topology, by directed route. Where the topology has no routes it goes by LID.
Request switch_get(const Topology& topology, NodeIndex node, uint16_t attribute, uint32_t modifier = 0);

// Only these are asked for AdaptiveRoutingInfo, which is one vendor's.
bool may_route_adaptively(const NodeInfo& info);
// From the reply to a Get of AdaptiveRoutingInfo. None if the switch did not say.
std::optional<bool> adaptive_routing_in(const MadResult<Reply>& reply);

}  // namespace ibx
