#pragma once

#include <vector>

#include "wire/pma_counter.h"

namespace ibx {

// One port's counters, raw. Errors take no room while they are all zero, as on most ports.
class CounterValues {
 public:
  // Zero for a counter that is not known.
  [[nodiscard]] uint64_t operator[](Counter counter) const {
    const size_t index = raw(counter);
    if (index < busy_count) return busy_[index];
    return errors_.empty() ? 0 : errors_[index - busy_count];
  }
  [[nodiscard]] std::optional<uint64_t> get(Counter counter) const {
    return known_.contains(counter) ? std::optional((*this)[counter]) : std::nullopt;
  }

  // Those that have a value: the port has them, and they were asked for and read.
  [[nodiscard]] CounterSet known() const { return known_; }
  // Those that have stuck at their largest value, and count nothing until someone resets them.
  [[nodiscard]] CounterSet saturated() const { return saturated_; }
  // Those whose 64-bit field was above 2^63, which no port can have counted. They have the narrow field's value, if
  // that was read, and it is only a lower bound.
  [[nodiscard]] CounterSet unbelievable() const { return unbelievable_; }
  [[nodiscard]] CounterSet nonzero() const {
    CounterSet set;
    for (const Counter counter : known_) {
      if ((*this)[counter] != 0) set.add(counter);
    }
    return set;
  }

  void set(Counter counter, uint64_t value) {
    const size_t index = raw(counter);
    known_.add(counter);
    if (index < busy_count) {
      busy_[index] = value;
    } else if (value != 0 || !errors_.empty()) {
      errors_.resize(counter_count - busy_count);
      errors_[index - busy_count] = value;
    }
  }
  void keep_only(CounterSet wanted) {
    for (const Counter counter : known_ - wanted) set(counter, 0);
    known_ = known_ & wanted;
    saturated_ = saturated_ & wanted;
    unbelievable_ = unbelievable_ & wanted;
  }
  void mark_unbelievable(Counter counter) { unbelievable_.add(counter); }
  void mark_saturated(Counter counter) { saturated_.add(counter); }

 private:
  static constexpr size_t busy_count = raw(Counter::xmit_wait) + 1;

  std::array<uint64_t, busy_count> busy_{};
  std::vector<uint64_t> errors_;
  CounterSet known_, saturated_, unbelievable_;
};

}  // namespace ibx
