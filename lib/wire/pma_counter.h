#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string_view>

#include "base/ids.h"

namespace ibx {

// What a port counts, whichever attribute carries it. Those that a healthy port moves come first.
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
};

inline constexpr size_t counter_count = raw(Counter::looping_errors) + 1;
inline constexpr uint64_t octets_per_data_unit = 4;

inline constexpr std::array<std::string_view, counter_count> counter_names{"PortXmitData",
                                                                           "PortRcvData",
                                                                           "PortXmitPkts",
                                                                           "PortRcvPkts",
                                                                           "PortUnicastXmitPkts",
                                                                           "PortUnicastRcvPkts",
                                                                           "PortMulticastXmitPkts",
                                                                           "PortMulticastRcvPkts",
                                                                           "PortXmitWait",
                                                                           "SymbolErrorCounter",
                                                                           "LinkErrorRecoveryCounter",
                                                                           "LinkDownedCounter",
                                                                           "PortRcvErrors",
                                                                           "PortRcvRemotePhysicalErrors",
                                                                           "PortRcvSwitchRelayErrors",
                                                                           "PortXmitDiscards",
                                                                           "PortXmitConstraintErrors",
                                                                           "PortRcvConstraintErrors",
                                                                           "LocalLinkIntegrityErrors",
                                                                           "ExcessiveBufferOverrunErrors",
                                                                           "VL15Dropped",
                                                                           "QP1Dropped",
                                                                           "PortLocalPhysicalErrors",
                                                                           "PortMalformedPktErrors",
                                                                           "PortBufferOverrunErrors",
                                                                           "PortDLIDMappingErrors",
                                                                           "PortVLMappingErrors",
                                                                           "PortLoopingErrors"};

// The stock name: "SymbolErrorCounter".
constexpr std::string_view to_string(Counter counter) { return counter_names[raw(counter)]; }

constexpr std::optional<Counter> parse_counter(std::string_view stock_name) {
  for (size_t i = 0; i < counter_count; ++i) {
    if (counter_names[i] == stock_name) return static_cast<Counter>(i);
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
    return of_bits((2U << raw(last)) - (1U << raw(first)));
  }

  constexpr void add(Counter counter) { bits_ |= 1U << raw(counter); }
  [[nodiscard]] constexpr bool contains(Counter counter) const { return (bits_ >> raw(counter) & 1U) != 0; }
  [[nodiscard]] constexpr bool empty() const { return bits_ == 0; }

  friend constexpr CounterSet operator|(CounterSet a, CounterSet b) { return of_bits(a.bits_ | b.bits_); }
  friend constexpr CounterSet operator&(CounterSet a, CounterSet b) { return of_bits(a.bits_ & b.bits_); }
  friend constexpr CounterSet operator-(CounterSet a, CounterSet b) { return of_bits(a.bits_ & ~b.bits_); }
  friend constexpr bool operator==(CounterSet, CounterSet) = default;

  struct Iterator {
    uint32_t rest;
    constexpr Counter operator*() const { return static_cast<Counter>(std::countr_zero(rest)); }
    constexpr void operator++() { rest &= rest - 1; }
    friend constexpr bool operator==(Iterator, Iterator) = default;
  };
  [[nodiscard]] constexpr Iterator begin() const { return {bits_}; }
  [[nodiscard]] static constexpr Iterator end() { return {0}; }

 private:
  static constexpr CounterSet of_bits(uint32_t bits) {
    CounterSet set;
    set.bits_ = bits;
    return set;
  }

  uint32_t bits_ = 0;
};

inline constexpr CounterSet data_counters{Counter::xmit_data, Counter::rcv_data};
inline constexpr CounterSet traffic_counters = CounterSet::from_to(Counter::xmit_data, Counter::multicast_rcv_packets);
inline constexpr CounterSet error_counters = CounterSet::from_to(Counter::symbol_errors, Counter::qp1_dropped);
inline constexpr CounterSet congestion_counters{Counter::xmit_wait};
inline constexpr CounterSet standard_counters = traffic_counters | congestion_counters | error_counters;
inline constexpr CounterSet error_detail_counters =
    CounterSet::from_to(Counter::local_physical_errors, Counter::looping_errors);

}  // namespace ibx
