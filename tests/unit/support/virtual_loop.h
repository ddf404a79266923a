#pragma once

#include "base/event_loop.h"

namespace ibx {

// Time that jumps to the next timer, so that a test waits for nothing. It has no descriptors or signals.
class VirtualLoop final : public EventLoop {
 public:
  [[nodiscard]] TimePoint now() const override { return now_; }
  [[nodiscard]] Duration elapsed() const { return now_ - start; }

  std::unique_ptr<Task> watch_readable(int fd, Action action) override;
  std::unique_ptr<Task> watch_signals(std::initializer_list<int> signals, std::function<void(int)> action) override;
  // Throws where the real loop would hang: with `done` false and no timer left.
  void run_until(const std::function<bool()>& done) override;

 private:
  static constexpr TimePoint start{std::chrono::hours(1)};
  TimePoint now_ = start;
};

}  // namespace ibx
