#pragma once

#include "base/result.h"
#include "sim/subnet.h"
#include "wire/mad.h"
#include "wire/smp_tables.h"

// The subnet management agent of every node. `at` is the port by which a request enters the node.
namespace ibx::sim {

// The data that a Get gives to one who holds the M_Key, or the status of its refusal.
Result<SmpData, uint16_t> get_attribute(const Subnet& subnet, PortRef at, uint16_t attribute, uint32_t modifier);
// Gives the status.
uint16_t set_attribute(Subnet& subnet, PortRef at, uint16_t attribute, uint32_t modifier, Bytes data);

template <typename Attribute>
std::optional<Attribute> get(const Subnet& subnet, PortRef at, uint32_t modifier = 0) {
  const auto data = get_attribute(subnet, at, Attribute::id, modifier);
  return data ? std::optional(Attribute::from(*data)) : std::nullopt;
}

// A port's whole P_Key table, which begins as 0xffff and zeros.
std::vector<uint16_t> pkeys_of(const Subnet& subnet, PortRef port);
void set_pkeys(Subnet& subnet, PortRef port, std::span<const uint16_t> pkeys);

// The reply to an SMP; none where the M_Key forbids one.
std::optional<Mad> answer_smp(Subnet& subnet, PortRef at, const Mad& request);

}  // namespace ibx::sim
