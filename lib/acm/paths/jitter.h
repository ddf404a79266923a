#pragma once

#include <algorithm>
#include <cstdint>

#include "base/event_loop.h"

namespace ibx::acm {

// Spreads waits, so that hosts which started together do not act together.
class Jitter {
 public:
  // Each host needs another seed; its port GUID will do.
  explicit Jitter(uint64_t seed) : state_(seed) {}

  // From half of `mean` to one and a half times it.
  Duration around(Duration mean) {
    constexpr int64_t steps = 1024;
    return mean / 2 + mean * static_cast<int64_t>(next() % steps) / steps;
  }

 private:
  // SplitMix64, which takes neighbouring seeds far apart.
  uint64_t next() {
    uint64_t mixed = state_ += 0x9e3779b97f4a7c15;
    mixed = (mixed ^ (mixed >> 30)) * 0xbf58476d1ce4e5b9;
    mixed = (mixed ^ (mixed >> 27)) * 0x94d049bb133111eb;
    return mixed ^ (mixed >> 31);
  }

  uint64_t state_;
};

// Tries again after about a second, and then after twice as long each time.
class RetryTimer {
 public:
  RetryTimer(EventLoop& loop, uint64_t seed) : timer_(loop), jitter_(seed) {}

  void start(Duration longest, EventLoop::Action action) {
    wait_ = std::min(std::max<Duration>(2 * wait_, std::chrono::seconds(1)), longest);
    timer_.start_after(jitter_.around(wait_), std::move(action));
  }
  void reset() {
    timer_.cancel();
    wait_ = {};
  }

 private:
  Timer timer_;
  Jitter jitter_;
  Duration wait_{};
};

}  // namespace ibx::acm
