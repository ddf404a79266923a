#include "history/fall_tally.h"

#include <algorithm>

namespace ibx::history {

EndKey key_of(const LinkEnd& end) {
  return {end.guid ? *end.guid : Guid{std::hash<std::string>()(end.name.value_or(""))}, end.port.value_or(0)};
}

void FallTally::add(const Event& event) {
  for (size_t i = 0; i < event.falls.size(); ++i) {
    const auto* place = std::get_if<check::AtCable>(&event.finding.places[i]);
    if (place == nullptr || event.falls[i] == 0) continue;
    const EndKey a = key_of(place->a), b = key_of(place->b);
    Cable& cable = cables_[{std::min(a, b), std::max(a, b)}];
    cable.place = *place;
    if (cable.falls.size() == most_events_) cable.falls.erase(cable.falls.begin());
    cable.falls.emplace_back(event.began, event.falls[i]);
  }
}

void FallTally::forget_before(WallTime time) {
  for (auto& [key, cable] : cables_) std::erase_if(cable.falls, [time](const auto& fall) { return fall.first < time; });
  std::erase_if(cables_, [](const auto& entry) { return entry.second.falls.empty(); });
}

std::vector<check::PastFalls> FallTally::ranked() const {
  std::vector<check::PastFalls> all;
  for (const auto& [key, cable] : cables_) {
    check::PastFalls& past = all.emplace_back(check::PastFalls{cable.place});
    for (const auto& [time, count] : cable.falls) {
      past.count += count;
      past.last = std::max(past.last, time);
    }
  }
  std::ranges::stable_sort(all, std::greater(), &check::PastFalls::count);
  return all;
}

}  // namespace ibx::history
