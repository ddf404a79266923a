#include "base/event_loop.h"

namespace ibx {

EventLoop::TimerId EventLoop::at(TimePoint when, Action action) {
  const auto timer = timers_.emplace(TimerId{when, ++timers_made_}, std::move(action)).first;
  if (timer == timers_.begin()) deadline_moved_up();
  return timer->first;
}

void EventLoop::run_for(Duration duration) {
  bool over = false;
  after(duration, [&over] { over = true; });
  run_until([&over] { return over; });
}

std::optional<TimePoint> EventLoop::next_deadline() const {
  if (timers_.empty()) return std::nullopt;
  return timers_.begin()->first.first;
}

void EventLoop::run_due_timers() {
  // Timers that these actions start wait for the next round, so that they cannot starve descriptors.
  const TimePoint due = now();
  const uint64_t newest = timers_made_;
  while (!timers_.empty()) {
    const auto [when, serial] = timers_.begin()->first;
    if (when > due || serial > newest) break;
    timers_.extract(timers_.begin()).mapped()();
  }
}

}  // namespace ibx
