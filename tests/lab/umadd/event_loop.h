#pragma once

#include <functional>
#include <map>

#include "support.h"

namespace umadd {

// Descriptors and timers. The timers are good to microseconds, which the timed wires need.
class EventLoop {
 public:
  using Action = std::function<void()>;
  using Timer = std::pair<Micros, uint64_t>;  // when, and a serial number

  EventLoop();

  // Calls `action` whenever `fd` is readable, until `fd` is closed.
  void watch(int fd, Action action);
  // The same for the seccomp listener, which is polled directly: the kernel then hands us the caller's core, where
  // through epoll it would wake another.
  void watch_listener(int fd, Action action);

  Timer at(Micros time, Action action) {
    return timers_.emplace(Timer{time, ++last_timer_}, std::move(action)).first->first;
  }
  // Harmless if `timer` has fired.
  void cancel(Timer timer) { timers_.erase(timer); }

  // Waits for something to do, and does it.
  void turn();

 private:
  void serve_watchers();

  int epoll_;
  int listener_ = -1;
  Action answer_listener_;
  std::map<int, Action> watchers_;
  std::map<Timer, Action> timers_;
  uint64_t last_timer_ = 0;
};

}  // namespace umadd
