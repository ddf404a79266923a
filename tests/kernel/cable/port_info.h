// The fields of PortInfo that the cable uses.
#pragma once

#include <cstddef>
#include <cstdint>

namespace cable {

// Byte offsets from the start of the attribute.
namespace field {
constexpr size_t gid_prefix = 8;
constexpr size_t lid = 16;
constexpr size_t sm_lid = 18;
constexpr size_t capabilities = 20;
constexpr size_t width = 31;
constexpr size_t state = 32;
constexpr size_t physical_state = 33;
constexpr size_t lmc = 34;
constexpr size_t speed = 35;
constexpr size_t sm_sl = 36;
constexpr size_t client_reregister = 51;
constexpr size_t extended_speed = 62;
}  // namespace field

constexpr uint8_t state_active = 4;
constexpr uint8_t client_reregister_bit = 0x80;
constexpr uint32_t can_reregister_clients = 1U << 25;

}  // namespace cable
