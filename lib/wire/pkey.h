#pragma once

#include <cstdint>

// A P_Key is a partition's number and, in its top bit, the kind of membership.
namespace ibx {

inline constexpr uint16_t full_member_bit = 0x8000, default_partition = 0x7fff;

// 0 for an unused entry of a table.
constexpr uint16_t partition_of(uint16_t pkey) { return pkey & 0x7fff; }
constexpr bool is_full_member(uint16_t pkey) { return (pkey & full_member_bit) != 0; }

// Two limited members of a partition may not talk to each other.
constexpr bool pkeys_match(uint16_t one, uint16_t other) {
  return partition_of(one) != 0 && partition_of(one) == partition_of(other) &&
         (is_full_member(one) || is_full_member(other));
}

}  // namespace ibx
