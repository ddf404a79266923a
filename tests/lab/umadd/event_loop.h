#pragma once

#include <functional>
#include <map>

#include "support.h"

namespace umadd {

// Descriptors and timers. The timers are good to microseconds, which the timed wires need.
class EventLoop {
 public:
  using Action = std::function<void()>;

  EventLoop();

  // Calls `action` whenever `fd` is readable, until `fd` is closed.
  void watch(int fd, Action action);
  void at(Micros time, Action action) { timers_.emplace(time, std::move(action)); }

  // Waits for something to do, and does it.
  void turn();

 private:
  int epoll_;
  std::map<int, Action> watchers_;
  std::multimap<Micros, Action> timers_;
};

}  // namespace umadd
