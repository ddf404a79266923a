// The counters of a host's port that are judged. No other is read, since each is a query to the firmware.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "check/kinds.h"
#include "wire/pma_counter.h"

namespace ibx::host {

struct HostCounter {
  std::string_view file;
  check::Kind growth;            // what its growth is
  uint64_t allowed_in_an_hour;   // growth that a sound link has too
  std::optional<Counter> twin;   // as a MAD gives it; none for the transport's, which only some drivers have
  std::optional<uint64_t> full;  // where it sticks

  [[nodiscard]] std::string_view folder() const { return twin ? "counters" : "hw_counters"; }
};

// A bit error rate of 1e-12, which the specification allows, gives 120 symbol errors an hour. The transport repeats a
// packet now and then under congestion, but about one a second shows in a job's speed.
inline constexpr auto host_counters = std::to_array<HostCounter>({
    {"link_downed", check::Kind::link_went_down, 0, Counter::link_downed, 0xff},
    {"symbol_error", check::Kind::new_errors, 120, Counter::symbol_errors, 0xffff},
    {"link_error_recovery", check::Kind::new_errors, 10, Counter::link_error_recoveries, 0xff},
    {"port_rcv_errors", check::Kind::new_errors, 10, Counter::rcv_errors, 0xffff},
    {"local_link_integrity_errors", check::Kind::new_errors, 0, Counter::local_link_integrity_errors, 0xf},
    {"excessive_buffer_overrun_errors", check::Kind::new_errors, 0, Counter::excessive_buffer_overruns, 0xf},
    {"req_transport_retries_exceeded", check::Kind::transport_retries, 0},
    {"local_ack_timeout_err", check::Kind::transport_retries, 3600},
    {"packet_seq_err", check::Kind::transport_retries, 3600},
    {"out_of_sequence", check::Kind::transport_retries, 3600},
    {"implied_nak_seq_err", check::Kind::transport_retries, 3600},
    {"rnr_nak_retry_err", check::Kind::slow_receiver, 0},
});

// Something for each of host_counters, in their order.
template <typename T>
using ForEachCounter = std::array<std::optional<T>, host_counters.size()>;

}  // namespace ibx::host
