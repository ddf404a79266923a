#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text.h"
#include "report/link_end.h"
#include "wire/pma_counter.h"
#include "wire/sm_info.h"

namespace ibx::check {

// From worst to mildest. Each has a row in finding.cpp, in the same order.
enum class Kind : uint8_t {
  no_master_sm,
  several_master_sms,
  duplicate_guid,
  duplicate_lid,
  silent_node,
  bad_answer,
  missing_node,
  missing_lid,
  flapping_link,
  inactive_link,
  missing_link,
  rising_errors,
  high_error_rate,
  hot_switch,
  dead_end,
  forwarding_loop,
  credit_loop,
  broken_multicast,
  narrow_link,
  slow_link,
  marginal_link,
  module_alarm,
  failed_fan,
  restarted_switch,
  link_went_down,
  new_errors,
  error_counters,
  moved_link,
  wrong_rail,
  missing_adapter,
  thin_trunk,
  silent_sm,
  unreachable_switch,
  unbalanced_routes,
  moved_master_sm,
  new_sm,
  missing_sm,
  changed_pkeys,
  replaced_node,
  new_node,
  new_link,
  replaced_cable,
  changed_firmware,
  mixed_firmware,
  changed_sm_priority,
  disabled_port,
  looped_cable,
  rebooted_hosts,
  count,  // not a kind
};

enum class Severity : uint8_t { error, warning, notice };

// Stable names for JSON.
std::string_view to_string(Kind kind);
std::string_view to_string(Severity severity);
Severity severity_of(Kind kind);

struct CounterEvidence {
  LinkEnd at;
  Counter counter;
  uint64_t value;
  std::optional<uint64_t> threshold;
  std::optional<uint64_t> gained;  // during the interval, or else since the baseline
  bool is_full = false;            // it has stuck at its largest value
};

struct Finding {
  Kind kind;
  std::string subject;  // the link or node
  std::string problem;
  std::string advice;
  std::vector<LinkEnd> ends;  // two for each link, or one for each port or node
  std::vector<std::string> details;
  std::vector<Kind> also;  // of milder findings on the same cable, which are among the details
  std::optional<LinkRate> rate, expected_rate;
  std::vector<CounterEvidence> counters;
  std::vector<PortRef> ports;  // whose other troubles have the same cause
  size_t reach = 1;            // how much it affects, which orders findings of one kind

  [[nodiscard]] std::string message() const { return subject + ": " + problem; }
};

// Something that could not be checked.
struct Gap {
  std::string_view what;  // "fabric", "counters", "baseline", "managers", "states", "lids", "rates" or "partitions"
  std::string message;
  std::optional<Guid> node;  // if it is about just one
};

// Its priority and state are unknown if it did not answer.
struct ManagerStanding {
  LinkEnd at;
  std::optional<uint8_t> priority;
  std::optional<SmState> state;
};

// Stable, for JSON and metrics: "master", "standby", "discovering", "not_active" or "unknown".
std::string_view state_name(const ManagerStanding& manager);

struct Verdict {
  size_t nodes = 0, links = 0, ports_read = 0;
  std::optional<LinkEnd> master_sm;
  std::optional<std::vector<ManagerStanding>> managers;  // masters first, then by priority; none if not asked
  std::vector<Finding> findings;                         // worst first
  std::vector<Gap> unchecked;
  std::vector<Finding> ignored;  // known faults, which are only counted
};

}  // namespace ibx::check
