// The kinds of finding, and all that the pipeline knows of each.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace ibx::check {

// From worst to mildest. Each has a row in kinds.cpp, in the same order.
enum class Kind : uint8_t {
  missing_fabric,
  no_master_sm,
  several_master_sms,
  duplicate_guid,
  duplicate_lid,
  silent_node,
  bad_answer,
  missing_node,
  missing_lid,
  missing_driver,
  missing_device_file,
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
  foreign_sm,
  no_m_key,
  default_sm_key,
  default_sa_key,
  narrow_link,
  slow_link,
  cannot_join_ipoib,
  slow_pcie,
  marginal_link,
  module_alarm,
  failed_fan,
  restarted_switch,
  link_went_down,
  new_errors,
  error_counters,
  congestion,
  moved_link,
  wrong_rail,
  missing_adapter,
  mixed_pkeys,
  ipoib_down,
  wrong_firmware,
  thin_trunk,
  silent_sm,
  unreachable_switch,
  unbalanced_routes,
  moved_master_sm,
  new_sm,
  missing_sm,
  changed_pkeys,
  odd_partition,
  mtu_mismatch,
  vl_mismatch,
  weak_m_key,
  shared_m_key,
  open_default_partition,
  several_tenants,
  unenforced_partitions,
  key_violations,
  open_sa,
  no_class_key,
  replaced_node,
  new_node,
  new_link,
  replaced_cable,
  changed_firmware,
  mixed_firmware,
  changed_sm_priority,
  transport_retries,
  slow_receiver,
  disabled_port,
  looped_cable,
  rebooted_hosts,
  count,  // not a kind
};

enum class Severity : uint8_t { error, warning, notice };

// What must be known, beside one look at the fabric, before a kind can be ruled out.
enum class Needs : uint8_t { nothing, baseline, interval, tables, sysfs, hardware, partitions, audit };

// Whom a finding concerns when only a part of the fabric was asked about.
enum class Concerns : uint8_t { its_places, every_node };

// The ways in which findings are taken to have one cause. They are tried in this order.
struct Folds {
  bool with_cable = false;  // it goes under a worse finding on the same cable, and takes milder ones under itself
  bool by_most = false;     // it is on most cables of the fabric, of a switch or of a host
  bool by_host = false;     // it is on several cables of the same hosts
};

struct KindFacts {
  Kind key;
  std::string_view name;  // stable, for JSON and metrics
  Severity severity;
  Needs needs = Needs::nothing;
  Concerns concerns = Concerns::its_places;
  Folds folds;
  // The problem of several that were folded: {0} is such as "6 of its links", and {1} is the problem of one.
  std::string_view of_several = "{1}";
  // Where they are most links of a switch or of the fabric, or a host's. Empty for the advice of the first.
  std::string_view advice_for_several;
};

const KindFacts& facts_of(Kind kind);
inline std::string_view to_string(Kind kind) { return facts_of(kind).name; }
inline Severity severity_of(Kind kind) { return facts_of(kind).severity; }
std::optional<Kind> parse_kind(std::string_view name);

std::string_view to_string(Severity severity);
std::optional<Severity> parse_severity(std::string_view name);

}  // namespace ibx::check
