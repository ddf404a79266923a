#pragma once

#include "mad/smp.h"
#include "model/snapshot.h"

// Single reads of one switch's tables.
namespace ibx {

// A Get for a switch of the topology, by directed route. Where the topology has no routes it goes by LID.
Request switch_get(const Topology& topology, NodeIndex node, uint16_t attribute, uint32_t modifier = 0);

// For one-shot commands: a LinearForwardingBlock, a MulticastForwardingBlock or SwitchInfo, waited for.
template <typename Attribute>
MadResult<Attribute> read_of_switch(Engine& engine, const Topology& topology, NodeIndex node, uint32_t modifier = 0) {
  return engine.call(switch_get(topology, node, Attribute::id, modifier)).map(smp_data<Attribute>);
}

// Only these are asked for AdaptiveRoutingInfo, which is one vendor's.
bool may_route_adaptively(const NodeInfo& info);
// From the reply to a Get of AdaptiveRoutingInfo. None if the switch did not say.
std::optional<bool> adaptive_routing_in(const MadResult<Reply>& reply);
// The two together, waited for.
std::optional<bool> read_adaptive_routing(Engine& engine, const SmpAddress& address, const NodeInfo& info);

}  // namespace ibx
