#include "check/finding.h"

#include <fmt/core.h>

#include "base/text.h"

namespace ibx::check {

std::string_view to_string(Kind kind) {
  constexpr std::array<std::string_view, raw(Kind::new_link) + 1> names{
      "no_master_sm", "several_master_sms", "duplicate_guid", "duplicate_lid", "silent_node",
      "bad_answer",   "missing_node",       "missing_lid",    "flapping_link", "inactive_link",
      "missing_link", "rising_errors",      "narrow_link",    "slow_link",     "error_counters",
      "moved_link",   "silent_sm",          "replaced_node",  "new_node",      "new_link"};
  return names.at(raw(kind));
}

std::string_view to_string(Severity severity) {
  constexpr std::array<std::string_view, 3> names{"error", "warning", "notice"};
  return names.at(raw(severity));
}

Severity severity_of(Kind kind) {
  if (kind <= Kind::rising_errors) return Severity::error;
  return kind <= Kind::silent_sm ? Severity::warning : Severity::notice;
}

std::string some_of(std::vector<std::string> items) {
  constexpr size_t most_shown = 8;
  const size_t count = items.size();
  if (count <= most_shown) return join(items, ", ");
  items.resize(most_shown);
  return fmt::format("{} and {} more", join(items, ", "), count - most_shown);
}

}  // namespace ibx::check
