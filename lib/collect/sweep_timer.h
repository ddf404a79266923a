#pragma once

#include <algorithm>

#include "base/event_loop.h"

namespace ibx {

// Starts one sweep at once, and each further one an interval after the last began, but never before that has ended.
class SweepTimer {
 public:
  SweepTimer(EventLoop& loop, Duration interval, EventLoop::Action start)
      : loop_(loop), interval_(interval), start_(std::move(start)), timer_(loop) {
    timer_.start_after({}, start_);
  }

  // Call it when a sweep has ended, to start the next. `began` is when counters began to be read, after any discovery:
  // otherwise a long discovery would leave almost no time between two readings.
  void again(TimePoint began) { timer_.start_at(std::max(began + interval_, loop_.now()), start_); }
  void set_interval(Duration interval) { interval_ = interval; }

 private:
  EventLoop& loop_;
  Duration interval_;
  EventLoop::Action start_;
  Timer timer_;
};

}  // namespace ibx
