#pragma once

#include "wire/link_rate.h"
#include "wire/sa.h"

namespace ibx {

// How a query's MTU, rate or lifetime is compared. Replies say `exactly`.
enum class Selector : uint8_t { greater_than = 0, less_than = 1, exactly = 2, best = 3 };

// The SA's codes for rates are not in order of size. An unknown code gives 0. A rate with no code of its own gets that
// of the next lower rate, or 0.
unsigned sa_rate_in_mbps(uint8_t code);
uint8_t sa_rate_code(LinkRate rate);

// IBA 15.2.5.16
struct PathRecord : SaRecord<PathRecord, 64> {
  static constexpr uint16_t id = 0x35;
  static constexpr std::string_view attribute_name = "PathRecord";

  static constexpr Field<> service_id{"service_id", 0, 64};
  static constexpr Field<Gid> dgid{"dgid", 64, 128};
  static constexpr Field<Gid> sgid{"sgid", 192, 128};
  static constexpr Field<Lid> dlid{"dlid", 320, 16};
  static constexpr Field<Lid> slid{"slid", 336, 16};
  static constexpr Field<bool> raw_traffic{"raw_traffic", 352, 1};
  static constexpr Field<uint32_t> flow_label{"flow_label", 356, 20};
  static constexpr Field<uint8_t> hop_limit{"hop_limit", 376, 8};
  static constexpr Field<uint8_t> traffic_class{"traffic_class", 384, 8};
  static constexpr Field<bool> reversible{"reversible", 392, 1};
  static constexpr Field<uint8_t> path_count{"path_count", 393, 7};  // NumbPath: the most for each pair of ports
  static constexpr Field<uint16_t> pkey{"pkey", 400, 16};
  static constexpr Field<uint16_t> qos_class{"qos_class", 416, 12};
  static constexpr Field<uint8_t> sl{"sl", 428, 4};
  static constexpr Field<Selector> mtu_selector{"mtu_selector", 432, 2};
  static constexpr Field<uint8_t> mtu{"mtu", 434, 6};
  static constexpr Field<Selector> rate_selector{"rate_selector", 440, 2};
  static constexpr Field<uint8_t> rate{"rate", 442, 6};
  static constexpr Field<Selector> lifetime_selector{"lifetime_selector", 448, 2};
  static constexpr Field<uint8_t> lifetime{"lifetime", 450, 6};
  static constexpr Field<uint8_t> preference{"preference", 456, 8};

  // The service id has two bits, one for each half.
  static constexpr auto components = in_wire_order(
      service_id, service_id, dgid, sgid, dlid, slid, raw_traffic, flow_label, hop_limit, traffic_class, reversible,
      path_count, pkey, qos_class, sl, mtu_selector, mtu, rate_selector, rate, lifetime_selector, lifetime, preference);
};

// IBA 15.2.5.17
struct McMemberRecord : SaRecord<McMemberRecord, 52> {
  static constexpr uint16_t id = 0x38;
  static constexpr std::string_view attribute_name = "MCMemberRecord";

  static constexpr Field<Gid> mgid{"mgid", 0, 128};
  static constexpr Field<Gid> port_gid{"port_gid", 128, 128};
  static constexpr Field<uint32_t> qkey{"qkey", 256, 32};
  static constexpr Field<Lid> mlid{"mlid", 288, 16};
  static constexpr Field<Selector> mtu_selector{"mtu_selector", 304, 2};
  static constexpr Field<uint8_t> mtu{"mtu", 306, 6};
  static constexpr Field<uint8_t> traffic_class{"traffic_class", 312, 8};
  static constexpr Field<uint16_t> pkey{"pkey", 320, 16};
  static constexpr Field<Selector> rate_selector{"rate_selector", 336, 2};
  static constexpr Field<uint8_t> rate{"rate", 338, 6};
  static constexpr Field<Selector> lifetime_selector{"lifetime_selector", 344, 2};
  static constexpr Field<uint8_t> lifetime{"lifetime", 346, 6};
  static constexpr Field<uint8_t> sl{"sl", 352, 4};
  static constexpr Field<uint32_t> flow_label{"flow_label", 356, 20};
  static constexpr Field<uint8_t> hop_limit{"hop_limit", 376, 8};
  static constexpr Field<uint8_t> scope{"scope", 384, 4};
  static constexpr Field<uint8_t> join_state{"join_state", 388, 4};
  // The specification has the flag in this byte's first bit, and OpenSM on a little-endian host in its last.
  static constexpr Field<uint8_t> proxy_join{"proxy_join", 392, 8};
  static constexpr uint8_t proxy_join_bits = 0x81;

  static constexpr auto components =
      in_wire_order(mgid, port_gid, qkey, mlid, mtu_selector, mtu, traffic_class, pkey, rate_selector, rate,
                    lifetime_selector, lifetime, sl, flow_label, hop_limit, scope, join_state, proxy_join);

  [[nodiscard]] bool joined_by_proxy() const { return (get(proxy_join) & proxy_join_bits) != 0; }
};

}  // namespace ibx
