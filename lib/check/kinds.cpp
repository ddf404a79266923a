#include "check/kinds.h"

#include <algorithm>
#include <array>

#include "base/enum_rows.h"
#include "base/ids.h"

namespace ibx::check {
namespace {

namespace kind_table {

using enum Kind;
using enum Severity;
using enum Needs;
using enum Concerns;
constexpr Folds cable{.with_cable = true}, host{.by_host = true};
constexpr Folds cable_or_host{.with_cable = true, .by_host = true};
constexpr Folds cable_or_most{.with_cable = true, .by_most = true};
constexpr Folds any{true, true, true};
constexpr std::string_view
    see_power = "see whether it restarted or lost power",
    see_host = "see whether the host has hung, lost its driver or has another M_Key",
    see_device = "look at what these cables share before the cables: the device, its power, heat and firmware",
    see_rate = "see that the hardware is meant for that rate, and that no setting or subnet manager limits it",
    see_log = "read the subnet manager's log",
    or_update =
        "put the cables as the baseline has them; if the change is meant, update the baseline or run 'ibx accept'";
// clang-format off
constexpr auto kind_facts = std::to_array<KindFacts>({
  {missing_fabric, "missing_fabric", error, baseline, every_node},
  {no_master_sm, "no_master_sm", error, nothing, every_node},
  {several_master_sms, "several_master_sms", error, nothing, every_node},
  {duplicate_guid, "duplicate_guid", error, nothing, its_places, cable},
  {duplicate_lid, "duplicate_lid", error},
  {silent_node, "silent_node", error, nothing, its_places, cable_or_host, "it does not answer, though {0} are up", see_host},
  {bad_answer, "bad_answer", error, nothing, its_places, cable_or_host, "it gives no usable answer on {0}", see_host},
  {missing_node, "missing_node", error, nothing, its_places, cable_or_host, "{0} are down", "see that it has power and is cabled; if it is gone for good, update the baseline or run 'ibx accept'"},
  {missing_lid, "missing_lid", error, nothing, its_places, cable},
  {missing_driver, "missing_driver", error, sysfs},
  {missing_device_file, "missing_device_file", error, sysfs},
  {flapping_link, "flapping_link", error, interval, its_places, any, "{0} went down or came up while they were watched", see_power},
  {inactive_link, "inactive_link", error, nothing, its_places, any, "{0} are {1}", see_log},
  {missing_link, "missing_link", error, nothing, its_places, any, "{0} are down or not cabled", "see that it has power and is cabled; if the change is meant, update the baseline or run 'ibx accept'"},
  {rising_errors, "rising_errors", error, interval, its_places, cable_or_most, "errors rose on {0}", see_device},
  {high_error_rate, "high_error_rate", error, hardware, its_places, cable},
  {hot_switch, "hot_switch", error, hardware},
  {dead_end, "dead_end", error, tables, every_node},
  {forwarding_loop, "forwarding_loop", error, tables, every_node},
  {credit_loop, "credit_loop", error, tables, every_node},
  {broken_multicast, "broken_multicast", error, tables, every_node},
  {foreign_sm, "foreign_sm", error, audit},
  {no_m_key, "no_m_key", error, audit},
  {default_sm_key, "default_sm_key", error, audit, every_node},
  {default_sa_key, "default_sa_key", error, audit, every_node},
  {narrow_link, "narrow_link", warning, nothing, its_places, cable_or_most, "{0} are {1}", see_rate},
  {slow_link, "slow_link", warning, nothing, its_places, cable_or_most, "{0} are {1}", see_rate},
  {cannot_join_ipoib, "cannot_join_ipoib", warning, partitions, its_places, cable},
  {slow_pcie, "slow_pcie", warning, sysfs},
  {marginal_link, "marginal_link", warning, hardware, its_places, cable},
  {module_alarm, "module_alarm", warning, hardware, its_places, cable},
  {failed_fan, "failed_fan", warning, hardware},
  {restarted_switch, "restarted_switch", warning, baseline},
  {link_went_down, "link_went_down", warning, baseline, its_places, cable_or_most, "{0} went down", see_device},
  {new_errors, "new_errors", warning, baseline, its_places, cable_or_most, "errors rose on {0}", see_device},
  {error_counters, "error_counters", warning, nothing, its_places, cable_or_most, "errors are over threshold on {0}", see_device},
  {congestion, "congestion", warning, interval},
  {moved_link, "moved_link", warning, baseline, its_places, host, "{0} are in other ports than the baseline has", or_update},
  {wrong_rail, "wrong_rail", warning, nothing, its_places, host, "{0} are on the wrong rails", "move each cable to a leaf of its rail, unless the host numbers its adapters otherwise"},
  {missing_adapter, "missing_adapter", warning, nothing, its_places, cable},
  {mixed_pkeys, "mixed_pkeys", warning, sysfs},
  {ipoib_down, "ipoib_down", warning, sysfs},
  {wrong_firmware, "wrong_firmware", warning, sysfs},
  {thin_trunk, "thin_trunk", warning, nothing, its_places, cable_or_most, "these trunks lack cables", "look at the switch that they share, and then at the cables"},
  {silent_sm, "silent_sm", warning, nothing, every_node},
  {unreachable_switch, "unreachable_switch", warning, tables, every_node},
  {unbalanced_routes, "unbalanced_routes", warning, tables, every_node},
  {moved_master_sm, "moved_master_sm", warning, baseline, every_node},
  {new_sm, "new_sm", warning, baseline, every_node},
  {missing_sm, "missing_sm", warning, baseline, every_node},
  {changed_pkeys, "changed_pkeys", warning, baseline},
  {odd_partition, "odd_partition", warning, partitions},
  {mtu_mismatch, "mtu_mismatch", warning, nothing, its_places, cable},
  {vl_mismatch, "vl_mismatch", warning, nothing, its_places, cable},
  {weak_m_key, "weak_m_key", warning, audit},
  {shared_m_key, "shared_m_key", warning, audit},
  {open_default_partition, "open_default_partition", warning, audit},
  {several_tenants, "several_tenants", warning, audit},
  {unenforced_partitions, "unenforced_partitions", warning, audit},
  {key_violations, "key_violations", warning, audit},
  {open_sa, "open_sa", warning, audit, every_node},
  {no_class_key, "no_class_key", warning, audit, every_node},
  {replaced_node, "replaced_node", notice, baseline, its_places, host, "{0} lead to other adapters than the baseline has"},
  {new_node, "new_node", notice, baseline, its_places, host, "{0} lead to adapters that are not in the baseline"},
  {new_link, "new_link", notice, baseline},
  {replaced_cable, "replaced_cable", notice, hardware, its_places, cable},
  {changed_firmware, "changed_firmware", notice, hardware, its_places, host},
  {mixed_firmware, "mixed_firmware", notice, hardware},
  {changed_sm_priority, "changed_sm_priority", notice, baseline, every_node},
  {transport_retries, "transport_retries", notice, sysfs},
  {slow_receiver, "slow_receiver", notice, sysfs},
  {disabled_port, "disabled_port", notice, nothing, its_places, cable},
  {looped_cable, "looped_cable", notice, nothing, its_places, cable},
  {rebooted_hosts, "rebooted_hosts", notice},
});
// clang-format on

}  // namespace kind_table

using kind_table::kind_facts;
static_assert(has_row_for_each(kind_facts, raw(Kind::count)));
static_assert(std::ranges::is_sorted(kind_facts, {}, &KindFacts::severity), "findings are listed in order of kind");

constexpr std::array<std::string_view, 3> severity_names{"error", "warning", "notice"};

}  // namespace

const KindFacts& facts_of(Kind kind) { return kind_facts.at(raw(kind)); }

std::optional<Kind> parse_kind(std::string_view name) {
  const auto* found = std::ranges::find(kind_facts, name, &KindFacts::name);
  return found == kind_facts.end() ? std::nullopt : std::optional(found->key);
}

std::string_view to_string(Severity severity) { return severity_names.at(raw(severity)); }

std::optional<Severity> parse_severity(std::string_view name) {
  const auto* found = std::ranges::find(severity_names, name);
  if (found == severity_names.end()) return std::nullopt;
  return static_cast<Severity>(found - severity_names.begin());
}

}  // namespace ibx::check
