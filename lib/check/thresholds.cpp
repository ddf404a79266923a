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
std::optional<uint64_t> built_in_threshold(Counter counter, const Thresholds::History& history) {
  constexpr uint64_t few = 10, host_reboots = 40, many = 100;
  const uint64_t downs =
      std::max(history.faces_host ? host_reboots : few, history.was_rebooted ? history.link_downed : 0);
  if (counter == Counter::link_downed) return downs;
  if (counter == Counter::xmit_constraint_errors || counter == Counter::rcv_constraint_errors) return many;
  if (!physical_error_counters.contains(counter)) return std::nullopt;
  return few + (history.link_downed <= downs ? errors_from_downs(counter, history.link_downed) : 0);
}

std::optional<Counter> counter_named(std::string_view name) {
  const std::string wanted = to_lower(name);
  for (const Counter counter : judgeable_counters) {
    if (to_lower(to_string(counter)) == wanted) return counter;
  }
  return std::nullopt;
}

std::string quoted_excerpt(std::string_view text) { return fmt::format("'{}'", printable_ascii(text.substr(0, 40))); }

}  // namespace

uint64_t errors_from_downs(Counter counter, uint64_t downs) {
  constexpr uint64_t each_time = 10;
  constexpr CounterSet moved{Counter::symbol_errors, Counter::link_error_recoveries, Counter::rcv_errors};
  return moved.contains(counter) ? each_time * downs : 0;
}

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

std::optional<uint64_t> Thresholds::of(Counter counter, const History& history) const {
  return named_.contains(counter) ? given_[raw(counter)] : built_in_threshold(counter, history);
}

CounterSet Thresholds::watched() const {
  CounterSet set;
  for (const Counter counter : judgeable_counters) {
    if (of(counter, {})) set.add(counter);
  }
  return set;
}

}  // namespace ibx::check
