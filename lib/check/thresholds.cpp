#include "check/thresholds.h"

#include <algorithm>

#include "base/lines.h"
#include "base/text.h"

namespace ibx::check {
namespace {

constexpr size_t most_threshold_warnings = 20;
constexpr CounterSet judgeable_counters =
    congestion_counters | error_counters | error_detail_counters | discard_detail_counters;

// Waits, discards, relay errors and dropped SMPs come with congestion or any reboot, and a remote error is the echo
// of a bad link elsewhere: none of them has a default.
std::optional<uint64_t> built_in_threshold(Counter counter) {
  // A link can bounce once or twice while its host boots, and both ends then remember that.
  constexpr uint64_t falls_of_a_boot = 3, few = 10, many = 100;
  if (counter == Counter::link_downed) return falls_of_a_boot;
  if (counter == Counter::xmit_constraint_errors || counter == Counter::rcv_constraint_errors) return many;
  return physical_error_counters.contains(counter) ? std::optional(few) : std::nullopt;
}

std::optional<Counter> counter_named(std::string_view name) {
  const std::string wanted = to_lower(name);
  for (const Counter counter : judgeable_counters) {
    if (to_lower(to_string(counter)) == wanted) return counter;
  }
  return std::nullopt;
}

std::string quoted_excerpt(std::string_view text) { return fmt::format("'{}'", ascii_excerpt(text)); }

}  // namespace

Result<Thresholds> Thresholds::parse(std::string_view text, std::string_view file_name) {
  Thresholds thresholds;
  IBX_TRY(for_each_line(text, file_name, [&](const Line& line) -> Result<> {
    const std::string_view setting = trim(line.text.substr(0, line.text.find('#')));
    if (setting.empty()) return {};
    const auto parts = split(setting, '=');
    if (parts.size() != 2) return fail("{} is not like SymbolErrorCounter=10", quoted_excerpt(setting));
    const std::string_view name = trim(parts[0]);
    const std::string_view value = trim(parts[1]);
    const auto counter = counter_named(name);
    if (!counter) {
      if (thresholds.warnings_.size() == most_threshold_warnings) return {};
      thresholds.warnings_.push_back(
          fmt::format("{}:{}: passing over {}, which is not perfquery's name of an error counter", file_name,
                      line.number, quoted_excerpt(name)));
      return {};
    }
    const auto limit = parse_u64(value);
    if (!limit && to_lower(value) != "off")
      return fail("{} is neither a whole number nor 'off'", quoted_excerpt(value));
    thresholds.named_.add(*counter);
    thresholds.lines_.emplace_back(*counter, limit);
    thresholds.given_[raw(*counter)] = limit;
    return {};
  }));
  return thresholds;
}

Result<Thresholds> Thresholds::load(const std::string& path) {
  if (path.empty() && !path_exists(default_path)) return Thresholds();
  const std::string file = path.empty() ? default_path : path;
  const std::string text = IBX_TRY(read_file(file, max_file_size));
  return parse(text, file);
}

std::optional<uint64_t> Thresholds::of(Counter counter) const {
  return named_.contains(counter) ? given_[raw(counter)] : built_in_threshold(counter);
}

CounterSet Thresholds::watched() const {
  CounterSet set;
  for (const Counter counter : judgeable_counters) {
    if (of(counter)) set.add(counter);
  }
  if (!is_given(Counter::xmit_discards)) set.add(Counter::xmit_discards);
  return set;
}

}  // namespace ibx::check
