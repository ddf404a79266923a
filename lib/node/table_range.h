// Parts of one switch's forwarding tables, and who has the LIDs in them. For one-shot commands: these run the loop.
#pragma once

#include "formats/stock/table_dump.h"
#include "mad/smp.h"

namespace ibx {

// The blocks that hold these LIDs, as far as the table's top. After a failure the others that were read are kept.
Result<> read_unicast_range(Engine& engine, const SmpAddress& address, LidRange range, UnicastTable& table);
// The same for MLIDs. The table grows to hold them, whatever the switch's top.
Result<> read_multicast_range(Engine& engine, const SmpAddress& address, PortNumber port_count, LidRange range,
                              MulticastTable& table);

// Asks each of these LIDs, which are in order, who has it. One that does not answer gets no label.
void read_destinations(Engine& engine, std::span<const Lid> lids, const NodeNameMap& names, DestinationLabels& labels);

}  // namespace ibx
