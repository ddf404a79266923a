// What taking a link down would cut. For one-shot commands: these run the loop.
#pragma once

#include "config/node_name_map.h"
#include "mad/smp.h"
#include "model/snapshot.h"
#include "wire/node_info.h"

namespace ibx {

// Whether SMPs to `address`, or their replies, use this port of the node that answered there with `node`.
bool carries_route(Engine& engine, const SmpAddress& address, const NodeInfo& node, PortNumber port);
// For such a port: why it is left alone, and what to do instead.
Failed refusal_to_cut(const Engine& engine, const SmpAddress& address, const NodeInfo& node, PortNumber port);
Failed refusal_to_cut_own_link(const Engine& engine, PortNumber port);

// Fails if these links are the only subnet manager's way to the fabric, or trunks that are the last way to some hosts,
// or if silent nodes leave that in doubt.
Result<> check_cuts_nobody_off(Engine& engine, const Topology& topology, std::span<const PortRef> cuts,
                               const NodeNameMap& names);
// The same for one link that is up. Without a topology it discovers one.
Result<> check_cuts_nobody_off(Engine& engine, Guid node_guid, PortNumber port, const NodeNameMap& names,
                               const Topology* topology = nullptr);

}  // namespace ibx
