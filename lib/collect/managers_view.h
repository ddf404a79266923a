// The subnet manager's view of a whole fabric, confirmed by SMPs at the ports that a question is about. It takes the
// place of a discovery where a part must be compared with the rest. For one-shot commands: these run the loop.
#pragma once

#include "collect/discovery.h"

namespace ibx {

// Reading a part needs SMPs, and a subnet that is up. From a port with planes, the tables show only one plane.
inline bool can_read_a_part(const LocalPort& port, const DiscoveryOptions& options) {
  return options.source_for(port) == Source::smps && port.smi && port.active() && !port.has_planes;
}

// Asks once and briefly, since a request for a table waits seconds for an SA that is gone.
bool sa_answers_promptly(SaClient& sa);

// In the order and with the routes that a discovery would give; its coverage is `managers_view`. None unless the SA's
// tables agree with each other and tell the far end of every link that is up.
std::optional<Topology> read_managers_view(Engine& engine, const DiscoveryOptions& options);

// Asks both ends of the cable at each of these ports, and puts their answers in the view. Port 0 stands for a switch
// itself. False if one is silent, or is not as the view has it.
bool confirm_ports(Engine& engine, Topology& view, std::span<const PortRef> ports);

// Asks each LID of the view who has it, at one SMP for each end port. True if all answer as the view says, so that no
// port has taken another's LID or GUID since the subnet manager last swept.
bool confirm_addresses(Engine& engine, const Topology& view);

}  // namespace ibx
