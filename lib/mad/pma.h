#pragma once

#include "mad/engine.h"
#include "wire/pma.h"

namespace ibx {

// The target is the node at that LID; a caller that knows its GUID should put that in its place.
Request pma_get(const Endpoint& to, const PmaAttribute& attribute, PortNumber port);
Request pma_set(const Endpoint& to, const PmaAttribute& attribute, const PmaData& data);

inline PmaData pma_data(const Reply& reply) { return PmaData::from(reply.mad.get_bytes(Mad::performance_data)); }

// Counters are asked for by LID, so both ends need a subnet manager's work. Says what is missing at this end.
Result<> check_can_route_by_lid(const LocalPort& port);

}  // namespace ibx
