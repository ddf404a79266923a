// What taking a link down would cut. For one-shot commands: these run the loop.
#pragma once

#include "mad/smp.h"
#include "wire/node_info.h"

namespace ibx {

// Whether SMPs to `address`, or their replies, use this port of the node that answered there with `node`.
bool carries_route(Engine& engine, const SmpAddress& address, const NodeInfo& node, PortNumber port);
// For such a port: why it is left alone, and what to do instead.
Failed refusal_to_cut(const Engine& engine, const SmpAddress& address, const NodeInfo& node, PortNumber port);

// Fails if this link alone joins a subnet manager to the greater part of the fabric, and that part has no other that
// works. It discovers the fabric.
Result<> check_keeps_a_manager(Engine& engine, Guid node_guid, PortNumber port);

}  // namespace ibx
