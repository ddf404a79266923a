// What taking a link down would cut. For one-shot commands: these run the loop.
#pragma once

#include "config/node_name_map.h"
#include "mad/smp.h"
#include "wire/node_info.h"

namespace ibx {

// Whether SMPs to `address`, or their replies, use this port of the node that answered there with `node`.
bool carries_route(Engine& engine, const SmpAddress& address, const NodeInfo& node, PortNumber port);
// For such a port: why it is left alone, and what to do instead.
Failed refusal_to_cut(const Engine& engine, const SmpAddress& address, const NodeInfo& node, PortNumber port);

// For a link that is up. Fails if it is the only subnet manager's way to the fabric, or a trunk that is the last way to
// some hosts, or if silent nodes leave that in doubt. It discovers the fabric.
Result<> check_cuts_nobody_off(Engine& engine, Guid node_guid, PortNumber port, const NodeNameMap& names);

}  // namespace ibx
