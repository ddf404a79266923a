// Who is in which partition, and who can therefore talk to whom.
#pragma once

#include <span>

#include "model/partitions.h"

namespace ibx {

// One P_Key for each partition, in order of partition. Full membership counts before limited.
using Memberships = std::vector<uint16_t>;
Memberships memberships_in(std::span<const uint16_t> table);
// "0x0010 (full), 0x7fff (limited)"
std::string memberships_text(std::span<const uint16_t> pkeys);
// "0x0010", without the top bit.
std::string partition_name(uint16_t pkey);

// Those that have both ports, at least one as a full member; in order.
std::vector<uint16_t> partitions_between(std::span<const uint16_t> table, std::span<const uint16_t> other);

struct Partition {
  uint16_t number = 0;
  std::vector<PortRef> full, limited;
};
// In order of number.
std::vector<Partition> list_partitions(const Partitions& partitions);

// Of the ordered pairs of these ports, how many share no partition that lets them talk. Unread ports are left out.
uint64_t count_separated_pairs(const Partitions& partitions, std::span<const PortRef> ends);

// The ports of switches that are cabled to a host's adapter, in order.
std::vector<PortRef> ports_facing_hosts(const Graph& graph);
// In both directions. It must be a switch's port.
bool enforces_partitions(const Graph& graph, PortRef port);

}  // namespace ibx
