// The little that umadd must know about a MAD. It shares nothing with lib/wire, so it cannot share a mistake.
#pragma once

#include <cstddef>
#include <vector>

#include "support.h"

namespace umadd {

// One MAD, or a whole RMPP message.
using Mad = std::vector<uint8_t>;

constexpr size_t mad_size = 256;
constexpr size_t mad_header_size = 24;
constexpr size_t rmpp_header_end = 36;
constexpr uint16_t permissive_lid = 0xffff;

enum Class : uint8_t {
  routed_smp = 0x01,
  administration = 0x03,
  performance = 0x04,
  nvidia = 0x0a,
  directed_smp = 0x81
};
enum Method : uint8_t { get = 0x01, set = 0x02, trap = 0x05, trap_repress = 0x07, response_bit = 0x80 };
enum Attribute : uint16_t {
  class_port_info = 0x01,
  node_description = 0x10,
  node_info = 0x11,
  port_info = 0x15,
  pkey_table = 0x16
};

// Byte offsets from the start of a MAD.
namespace at {
constexpr size_t base_version = 0;
constexpr size_t mgmt_class = 1;
constexpr size_t class_version = 2;
constexpr size_t method = 3;
constexpr size_t hop_pointer = 6;
constexpr size_t hop_count = 7;
constexpr size_t transaction_id = 8;
constexpr size_t attribute = 16;
constexpr size_t modifier_low_byte = 23;
constexpr size_t m_key = 24;
constexpr size_t rmpp_flags = 26;
constexpr size_t directed_lids = 32;
constexpr size_t data = 64;
constexpr size_t first_hop = 129;

constexpr size_t port_select = data + 1;            // PortCounters and its kin
constexpr size_t node_type = data + 2;              // NodeInfo
constexpr size_t port_count = data + 3;             // NodeInfo
constexpr size_t node_guid = data + 12;             // NodeInfo
constexpr size_t port_guid = data + 20;             // NodeInfo
constexpr size_t node_info_local_port = data + 36;  // NodeInfo
constexpr size_t port_info_local_port = data + 28;  // PortInfo
}  // namespace at

constexpr uint8_t max_hops = 63;
constexpr uint32_t both_lids_permissive = 0xffffffff;

inline bool is_directed(const Mad& mad) { return mad[at::mgmt_class] == directed_smp; }
inline bool is_smp(const Mad& mad) { return mad[at::mgmt_class] == routed_smp || is_directed(mad); }
inline bool is_performance(const Mad& mad) { return mad[at::mgmt_class] == performance; }
inline bool is_nvidia(const Mad& mad) { return mad[at::mgmt_class] == nvidia; }
inline bool is_response(const Mad& mad) {
  return (mad[at::method] & response_bit) != 0 || mad[at::method] == trap_repress;
}
inline uint32_t queue_pair_of(const Mad& mad) { return is_smp(mad) ? 0 : 1; }
inline uint64_t attribute_of(const Mad& mad) { return get_big_endian(&mad[at::attribute], 2); }

// ibsim keeps the top 16 bits for itself; the next 16 name the agent.
inline uint64_t transaction_of(const Mad& mad) { return get_big_endian(&mad[at::transaction_id + 2], 6); }

}  // namespace umadd
