#include "check/finding.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "base/sorted.h"
#include "base/text.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

constexpr auto topic_names =
    std::to_array<std::string_view>({"fabric", "adapters", "pcie", "counters", "partitions", "baseline", "cables",
                                     "routes", "managers", "states", "lids", "rates", "hosts", "keys"});
static_assert(topic_names.size() == raw(Topic::count));

std::string counter_text(const CounterEvidence& one) {
  if (one.is_unbelievable) return fmt::format("{} is not believable (above 2^63)", to_string(one.counter));
  std::vector<std::string> notes;
  if (one.gained.value_or(0) != 0) {
    notes.push_back(fmt::format("+{}{}", *one.gained, one.was_cleared ? " since it was cleared" : ""));
  }
  if (one.threshold && one.value > *one.threshold) notes.push_back(fmt::format("threshold {}", *one.threshold));
  if (one.is_full) notes.emplace_back("full");
  return fmt::format("{} {}{}", to_string(one.counter), one.value, notes.empty() ? "" : " (" + join(notes, ", ") + ")");
}

}  // namespace

std::string to_string(std::span<const CounterEvidence> counters) {
  std::vector<std::string> ports, at_port;
  for (size_t i = 0; i < counters.size(); ++i) {
    at_port.push_back(counter_text(counters[i]));
    const std::string port = to_string(counters[i].at);
    if (i + 1 < counters.size() && to_string(counters[i + 1].at) == port) continue;
    ports.push_back(fmt::format("{} at {}", join(at_port, ", "), port));
    at_port.clear();
  }
  return join(ports, "; ");
}

std::vector<std::string> Finding::hosts() const {
  // The host that a subnet manager runs on, or that a route passes, is not itself at fault.
  if (facts_of(kind).concerns == Concerns::every_node) return {};
  std::vector<std::string> names;
  for (const std::vector<Place>* list : {&subject, &places}) {
    for (const PlaceEnd* end : ends_of(*list)) names.push_back(end->host);
  }
  for (const PlaceEnd& end : cuts_off) names.push_back(end.host);
  std::erase(names, "");
  sort_unique(names, naturally_before);
  return names;
}

std::string_view to_string(Topic topic) { return topic_names.at(raw(topic)); }

std::string_view state_name(const ManagerStanding& manager) {
  if (manager.state == SmState::master) return "master";
  if (manager.state == SmState::standby) return "standby";
  if (manager.state == SmState::discovering) return "discovering";
  return manager.state == SmState::not_active ? "not_active" : "unknown";
}

}  // namespace ibx::check
