#include "event_loop.h"

#include <sys/epoll.h>

#include <algorithm>
#include <array>

namespace umadd {

EventLoop::EventLoop() : epoll_(epoll_create1(EPOLL_CLOEXEC)) {}

void EventLoop::watch(int fd, Action action) {
  epoll_event event{EPOLLIN, {.fd = fd}};
  if (epoll_ctl(epoll_, EPOLL_CTL_ADD, fd, &event) < 0) die("epoll_ctl");
  watchers_[fd] = std::move(action);
}

void EventLoop::turn() {
  constexpr Micros second = 1'000'000;
  const Micros wait = timers_.empty() ? second : std::max<Micros>(0, timers_.begin()->first - now());
  const timespec timeout{wait / second, wait % second * 1000};
  std::array<epoll_event, 16> events{};
  const int count = epoll_pwait2(epoll_, events.data(), events.size(), &timeout, nullptr);
  for (int i = 0; i < count; ++i) {
    const Action action = watchers_.at(events[i].data.fd);  // a copy, since it may replace its own entry
    action();
  }
  while (!timers_.empty() && timers_.begin()->first <= now()) timers_.extract(timers_.begin()).mapped()();
}

}  // namespace umadd
