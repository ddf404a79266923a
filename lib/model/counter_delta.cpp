#include "model/counter_delta.h"

#include <algorithm>
#include <limits>

namespace ibx {
namespace {

uint64_t in_natural_units(Counter counter, uint64_t count) {
  if (!data_counters.contains(counter)) return count;
  return std::min(count, std::numeric_limits<uint64_t>::max() / octets_per_data_unit) * octets_per_data_unit;
}

std::pair<Guid, PortNumber> lasting_name(const PortReading& reading) { return {reading.guid, reading.port.port}; }

// Finds a port of an earlier sweep. Most often it is in the same place, so the index is built only on a miss.
class EarlierReadings {
 public:
  explicit EarlierReadings(std::span<const PortReading> readings) : readings_(readings) {}

  const PortReading* match(const PortReading& later, size_t place) {
    if (place < readings_.size() && lasting_name(readings_[place]) == lasting_name(later)) return &readings_[place];
    if (first_with_guid_.empty()) {
      for (size_t i = 0; i < readings_.size(); ++i) first_with_guid_.try_emplace(readings_[i].guid, i);
    }
    const auto first = first_with_guid_.find(later.guid);
    if (first == first_with_guid_.end()) return nullptr;
    const NodeIndex node = readings_[first->second].port.node;
    for (size_t i = first->second; i < readings_.size() && readings_[i].port.node == node; ++i) {
      if (lasting_name(readings_[i]) == lasting_name(later)) return &readings_[i];
    }
    return nullptr;
  }

 private:
  std::span<const PortReading> readings_;
  std::unordered_map<Guid, size_t> first_with_guid_;
};

}  // namespace

std::optional<double> PortDelta::per_second(Counter counter) const {
  if (!gained.known().contains(counter) || elapsed <= Duration::zero()) return std::nullopt;
  return static_cast<double>(gained[counter]) / to_seconds(elapsed);
}

PortDelta delta_between(const PortReading& before, const PortReading& after) {
  PortDelta delta{after.port, after.time - before.time};
  const CounterSet unbelievable = before.counters.unbelievable() | after.counters.unbelievable();
  for (const Counter counter : unbelievable) delta.gained.mark_unbelievable(counter);
  for (const Counter counter : before.counters.known() & after.counters.known()) {
    if (unbelievable.contains(counter)) continue;
    // A narrow and a wide field are separate registers, which were last reset at different times. The larger of the
    // two is a series of its own, which falls only at a reset.
    const bool changed_field = before.wide.contains(counter) != after.wide.contains(counter);
    if (changed_field && !(before.from_both & after.from_both).contains(counter)) continue;
    if (after.counters.saturated().contains(counter)) {
      delta.gained.mark_saturated(counter);
      if (before.counters.saturated().contains(counter)) continue;
    }
    uint64_t start = before.counters[counter];
    if (after.counters[counter] < start) {
      delta.reset.add(counter);
      // If the value now comes from the other field, that one was not reset, and its count is not new.
      start = changed_field ? after.counters[counter] : 0;
    }
    delta.gained.set(counter, in_natural_units(counter, after.counters[counter] - start));
  }
  return delta;
}

const PortDelta* find_delta(std::span<const PortDelta> deltas, PortRef port) {
  const auto found = std::ranges::lower_bound(deltas, port, {}, &PortDelta::port);
  return found != deltas.end() && found->port == port ? &*found : nullptr;
}

std::vector<PortDelta> deltas_between(const CounterSweep& before, const CounterSweep& after) {
  EarlierReadings earlier(before.ports);
  std::vector<PortDelta> deltas;
  deltas.reserve(after.ports.size());
  for (size_t place = 0; place < after.ports.size(); ++place) {
    if (const PortReading* match = earlier.match(after.ports[place], place)) {
      deltas.push_back(delta_between(*match, after.ports[place]));
    }
  }
  return deltas;
}

}  // namespace ibx
