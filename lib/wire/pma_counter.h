#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "base/enum_rows.h"
#include "base/ids.h"

namespace ibx {

// What a port counts, whichever attribute carries it. Those that also rise on a healthy port come first.
enum class Counter : uint8_t {
  xmit_data,  // in units of 4 octets
  rcv_data,   // the same
  xmit_packets,
  rcv_packets,
  unicast_xmit_packets,
  unicast_rcv_packets,
  multicast_xmit_packets,
  multicast_rcv_packets,
  xmit_wait,  // ticks with data to send and no credit to send it
  symbol_errors,
  link_error_recoveries,
  link_downed,
  rcv_errors,
  rcv_remote_physical_errors,
  rcv_switch_relay_errors,
  xmit_discards,
  xmit_constraint_errors,
  rcv_constraint_errors,
  local_link_integrity_errors,
  excessive_buffer_overruns,
  vl15_dropped,
  qp1_dropped,
  // The causes of rcv_errors and rcv_switch_relay_errors, which cost one more MAD a port.
  local_physical_errors,
  malformed_packet_errors,
  buffer_overrun_errors,
  dlid_mapping_errors,
  vl_mapping_errors,
  looping_errors,
  // The causes of xmit_discards, which cost another.
  inactive_discards,
  neighbor_mtu_discards,
  switch_lifetime_discards,
  head_of_queue_discards,
};

inline constexpr size_t counter_count = raw(Counter::head_of_queue_discards) + 1;
inline constexpr uint64_t octets_per_data_unit = 4;

struct CounterNames {
  Counter key;
  std::string_view stock;
  std::string_view metric_stem;  // dashboards depend on every letter, "dli" included
};

inline constexpr auto counter_names = std::to_array<CounterNames>({
    {Counter::xmit_data, "PortXmitData", "transmit_data_bytes"},
    {Counter::rcv_data, "PortRcvData", "receive_data_bytes"},
    {Counter::xmit_packets, "PortXmitPkts", "transmit_packets"},
    {Counter::rcv_packets, "PortRcvPkts", "receive_packets"},
    {Counter::unicast_xmit_packets, "PortUnicastXmitPkts", "unicast_transmit_packets"},
    {Counter::unicast_rcv_packets, "PortUnicastRcvPkts", "unicast_receive_packets"},
    {Counter::multicast_xmit_packets, "PortMulticastXmitPkts", "multicast_transmit_packets"},
    {Counter::multicast_rcv_packets, "PortMulticastRcvPkts", "multicast_receive_packets"},
    {Counter::xmit_wait, "PortXmitWait", "transmit_wait"},
    {Counter::symbol_errors, "SymbolErrorCounter", "symbol_error"},
    {Counter::link_error_recoveries, "LinkErrorRecoveryCounter", "link_error_recovery"},
    {Counter::link_downed, "LinkDownedCounter", "link_downed"},
    {Counter::rcv_errors, "PortRcvErrors", "receive_errors"},
    {Counter::rcv_remote_physical_errors, "PortRcvRemotePhysicalErrors", "receive_remote_physical_errors"},
    {Counter::rcv_switch_relay_errors, "PortRcvSwitchRelayErrors", "receive_switch_relay_errors"},
    {Counter::xmit_discards, "PortXmitDiscards", "transmit_discards"},
    {Counter::xmit_constraint_errors, "PortXmitConstraintErrors", "transmit_constraint_errors"},
    {Counter::rcv_constraint_errors, "PortRcvConstraintErrors", "receive_constraint_errors"},
    {Counter::local_link_integrity_errors, "LocalLinkIntegrityErrors", "local_link_integrity_errors"},
    {Counter::excessive_buffer_overruns, "ExcessiveBufferOverrunErrors", "excessive_buffer_overrun_errors"},
    {Counter::vl15_dropped, "VL15Dropped", "vl15_dropped"},
    {Counter::qp1_dropped, "QP1Dropped", "qp1_dropped"},
    {Counter::local_physical_errors, "PortLocalPhysicalErrors", "local_physical_errors"},
    {Counter::malformed_packet_errors, "PortMalformedPktErrors", "malformed_packet_errors"},
    {Counter::buffer_overrun_errors, "PortBufferOverrunErrors", "buffer_overrun_errors"},
    {Counter::dlid_mapping_errors, "PortDLIDMappingErrors", "dli_mapping_errors"},
    {Counter::vl_mapping_errors, "PortVLMappingErrors", "vl_mapping_errors"},
    {Counter::looping_errors, "PortLoopingErrors", "looping_errors"},
    {Counter::inactive_discards, "PortInactiveDiscards", "inactive_discards"},
    {Counter::neighbor_mtu_discards, "PortNeighborMTUDiscards", "neighbor_mtu_discards"},
    {Counter::switch_lifetime_discards, "PortSwLifetimeLimitDiscards", "sw_lifetime_limit_discards"},
    {Counter::head_of_queue_discards, "PortSwHOQLifetimeLimitDiscards", "sw_hoq_lifetime_limit_discards"},
});
static_assert(has_row_for_each(counter_names, counter_count));

// The stock name: "SymbolErrorCounter".
constexpr std::string_view to_string(Counter counter) { return counter_names[raw(counter)].stock; }
constexpr std::string_view metric_stem(Counter counter) { return counter_names[raw(counter)].metric_stem; }

constexpr std::optional<Counter> parse_counter(std::string_view stock_name) {
  for (const CounterNames& names : counter_names) {
    if (names.stock == stock_name) return names.key;
  }
  return std::nullopt;
}

// Iterates in the order of the enumeration: `for (Counter counter : error_counters)`.
class CounterSet {
 public:
  constexpr CounterSet() = default;
  constexpr CounterSet(std::initializer_list<Counter> counters) {
    for (const Counter counter : counters) add(counter);
  }
  static constexpr CounterSet from_to(Counter first, Counter last) {
    return of_bits((uint64_t{2} << raw(last)) - (uint64_t{1} << raw(first)));
  }

  constexpr void add(Counter counter) { bits_ |= uint64_t{1} << raw(counter); }
  [[nodiscard]] constexpr bool contains(Counter counter) const { return (bits_ >> raw(counter) & 1U) != 0; }
  [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }

  friend constexpr CounterSet operator|(CounterSet a, CounterSet b) { return of_bits(a.bits_ | b.bits_); }
  friend constexpr CounterSet operator&(CounterSet a, CounterSet b) { return of_bits(a.bits_ & b.bits_); }
  friend constexpr CounterSet operator-(CounterSet a, CounterSet b) { return of_bits(a.bits_ & ~b.bits_); }
  friend constexpr bool operator==(CounterSet, CounterSet) = default;

  struct Iterator {
    uint64_t rest;
    constexpr Counter operator*() const { return static_cast<Counter>(std::countr_zero(rest)); }
    constexpr void operator++() { rest &= rest - 1; }
    friend constexpr bool operator==(Iterator, Iterator) = default;
  };
  [[nodiscard]] constexpr Iterator begin() const { return {bits_}; }
  [[nodiscard]] static constexpr Iterator end() { return {0}; }

 private:
  static constexpr CounterSet of_bits(uint64_t bits) {
    CounterSet set;
    set.bits_ = bits;
    return set;
  }

  static_assert(counter_count <= 64, "each counter needs a bit");
  uint64_t bits_ = 0;
};

inline constexpr CounterSet data_counters{Counter::xmit_data, Counter::rcv_data};
inline constexpr CounterSet traffic_counters = CounterSet::from_to(Counter::xmit_data, Counter::multicast_rcv_packets);
inline constexpr CounterSet error_counters = CounterSet::from_to(Counter::symbol_errors, Counter::qp1_dropped);
inline constexpr CounterSet congestion_counters{Counter::xmit_wait};
inline constexpr CounterSet standard_counters = traffic_counters | congestion_counters | error_counters;
inline constexpr CounterSet error_detail_counters =
    CounterSet::from_to(Counter::local_physical_errors, Counter::looping_errors);
inline constexpr CounterSet discard_detail_counters =
    CounterSet::from_to(Counter::inactive_discards, Counter::head_of_queue_discards);

}  // namespace ibx
