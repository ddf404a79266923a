#pragma once

#include <asio/io_context.hpp>
#include <asio/steady_timer.hpp>

#include "base/event_loop.h"

namespace ibx {

// Costly to compile: include it from source files only.
class AsioLoop final : public EventLoop {
 public:
  asio::io_context& context() { return context_; }

  [[nodiscard]] TimePoint now() const override { return std::chrono::steady_clock::now(); }
  std::unique_ptr<Task> watch_readable(int fd, Action action) override;
  std::unique_ptr<Task> watch_signals(std::initializer_list<int> signals, std::function<void(int)> action) override;
  void run_until(const std::function<bool()>& done) override;

 private:
  void deadline_moved_up() override;

  asio::io_context context_{ASIO_CONCURRENCY_HINT_UNSAFE};
  asio::steady_timer alarm_{context_};
  TimePoint alarm_time_ = TimePoint::max();
};

}  // namespace ibx
