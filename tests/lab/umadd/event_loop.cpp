#include "event_loop.h"

#include <poll.h>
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

void EventLoop::watch_listener(int fd, Action action) {
  listener_ = fd;
  answer_listener_ = std::move(action);
}

void EventLoop::turn() {
  constexpr Micros second = 1'000'000;
  const auto next_due = [this] { return timers_.begin()->first.first; };
  const Micros wait = timers_.empty() ? second : std::max<Micros>(0, next_due() - now());
  const timespec timeout{wait / second, wait % second * 1000};
  std::array polled{pollfd{listener_, POLLIN, 0}, pollfd{epoll_, POLLIN, 0}};
  ppoll(polled.data(), polled.size(), &timeout, nullptr);
  if ((polled[1].revents & POLLIN) != 0) serve_watchers();
  while (!timers_.empty() && next_due() <= now()) timers_.extract(timers_.begin()).mapped()();
  // Last, so that the caller finds the core free and all that is due delivered.
  if ((polled[0].revents & POLLIN) != 0) answer_listener_();
}

void EventLoop::serve_watchers() {
  std::array<epoll_event, 16> events{};
  const int count = epoll_wait(epoll_, events.data(), events.size(), 0);
  for (int i = 0; i < count; ++i) {
    const Action action = watchers_.at(events[i].data.fd);  // a copy, since it may replace its own entry
    action();
  }
}

}  // namespace umadd
