#include "check/finding.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "base/enum_rows.h"
#include "base/text.h"

namespace ibx::check {
namespace {

struct KindFacts {
  Kind key;
  std::string_view name;
  Severity severity;
};

constexpr auto kind_facts = std::to_array<KindFacts>({
    {Kind::no_master_sm, "no_master_sm", Severity::error},
    {Kind::several_master_sms, "several_master_sms", Severity::error},
    {Kind::duplicate_guid, "duplicate_guid", Severity::error},
    {Kind::duplicate_lid, "duplicate_lid", Severity::error},
    {Kind::silent_node, "silent_node", Severity::error},
    {Kind::bad_answer, "bad_answer", Severity::error},
    {Kind::missing_node, "missing_node", Severity::error},
    {Kind::missing_lid, "missing_lid", Severity::error},
    {Kind::flapping_link, "flapping_link", Severity::error},
    {Kind::inactive_link, "inactive_link", Severity::error},
    {Kind::missing_link, "missing_link", Severity::error},
    {Kind::rising_errors, "rising_errors", Severity::error},
    {Kind::high_error_rate, "high_error_rate", Severity::error},
    {Kind::hot_switch, "hot_switch", Severity::error},
    {Kind::dead_end, "dead_end", Severity::error},
    {Kind::forwarding_loop, "forwarding_loop", Severity::error},
    {Kind::credit_loop, "credit_loop", Severity::error},
    {Kind::broken_multicast, "broken_multicast", Severity::error},
    {Kind::narrow_link, "narrow_link", Severity::warning},
    {Kind::slow_link, "slow_link", Severity::warning},
    {Kind::marginal_link, "marginal_link", Severity::warning},
    {Kind::module_alarm, "module_alarm", Severity::warning},
    {Kind::failed_fan, "failed_fan", Severity::warning},
    {Kind::restarted_switch, "restarted_switch", Severity::warning},
    {Kind::link_went_down, "link_went_down", Severity::warning},
    {Kind::new_errors, "new_errors", Severity::warning},
    {Kind::error_counters, "error_counters", Severity::warning},
    {Kind::moved_link, "moved_link", Severity::warning},
    {Kind::wrong_rail, "wrong_rail", Severity::warning},
    {Kind::missing_adapter, "missing_adapter", Severity::warning},
    {Kind::thin_trunk, "thin_trunk", Severity::warning},
    {Kind::silent_sm, "silent_sm", Severity::warning},
    {Kind::unreachable_switch, "unreachable_switch", Severity::warning},
    {Kind::unbalanced_routes, "unbalanced_routes", Severity::warning},
    {Kind::moved_master_sm, "moved_master_sm", Severity::warning},
    {Kind::new_sm, "new_sm", Severity::warning},
    {Kind::missing_sm, "missing_sm", Severity::warning},
    {Kind::changed_pkeys, "changed_pkeys", Severity::warning},
    {Kind::replaced_node, "replaced_node", Severity::notice},
    {Kind::new_node, "new_node", Severity::notice},
    {Kind::new_link, "new_link", Severity::notice},
    {Kind::replaced_cable, "replaced_cable", Severity::notice},
    {Kind::changed_firmware, "changed_firmware", Severity::notice},
    {Kind::mixed_firmware, "mixed_firmware", Severity::notice},
    {Kind::changed_sm_priority, "changed_sm_priority", Severity::notice},
    {Kind::disabled_port, "disabled_port", Severity::notice},
    {Kind::looped_cable, "looped_cable", Severity::notice},
    {Kind::rebooted_hosts, "rebooted_hosts", Severity::notice},
});
static_assert(has_row_for_each(kind_facts, raw(Kind::count)));
static_assert(std::ranges::is_sorted(kind_facts, {}, &KindFacts::severity), "findings are listed in order of kind");

}  // namespace

std::string_view to_string(Kind kind) { return kind_facts.at(raw(kind)).name; }

Severity severity_of(Kind kind) { return kind_facts.at(raw(kind)).severity; }

std::string_view to_string(Severity severity) {
  if (severity == Severity::error) return "error";
  return severity == Severity::warning ? "warning" : "notice";
}

std::string_view state_name(const ManagerStanding& manager) {
  if (manager.state == SmState::master) return "master";
  if (manager.state == SmState::standby) return "standby";
  if (manager.state == SmState::discovering) return "discovering";
  return manager.state == SmState::not_active ? "not_active" : "unknown";
}

}  // namespace ibx::check
