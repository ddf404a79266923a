#pragma once

#include "base/result.h"
#include "sim/subnet.h"

namespace ibx::sim {

// Which block of GUIDs, P_Keys, SL-to-VL mappings or VL arbitration a request means, or the status of its refusal.
Result<Subnet::TablePlace, uint16_t> locate_block(const Subnet& subnet, PortRef at, uint16_t attribute,
                                                  uint32_t modifier);
// As last written, or else as a subnet manager's defaults leave it.
SmpData read_block(const Subnet& subnet, const Subnet::TablePlace& place);

unsigned pkey_capacity(const Subnet& subnet, PortRef port);

template <typename Attribute>
SmpData data_of(const Attribute& attribute) {
  SmpData data{};
  std::copy(attribute.bytes.begin(), attribute.bytes.end(), data.begin());
  return data;
}

}  // namespace ibx::sim
