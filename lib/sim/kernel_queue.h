#pragma once

#include <deque>
#include <set>

#include "base/event_loop.h"

namespace ibx::sim {

// The kernel's window for one class on one port, shared by all programs that have the port open. Only so many requests
// may await an answer; the rest are held back in order, and their timeouts start when they are sent.
class KernelQueue {
 public:
  // Sends a request, and gives the time of its answer or else of its timeout.
  using Transmit = std::function<TimePoint()>;

  // `limit` is read anew each time; 0 is no limit.
  KernelQueue(EventLoop& loop, const unsigned& limit) : loop_(loop), limit_(limit), timer_(loop) {}

  // Whether it was sent at once.
  bool submit(const void* program, Transmit transmit);
  // Drops what is held back for a program that has closed the port.
  void forget(const void* program);

 private:
  struct Held {
    const void* program;
    Transmit transmit;
  };

  void send_what_fits();

  EventLoop& loop_;
  const unsigned& limit_;
  std::multiset<TimePoint> ends_;
  std::deque<Held> held_back_;
  Timer timer_;
};

}  // namespace ibx::sim
