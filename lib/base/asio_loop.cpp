#include "base/asio_loop.h"

#include <asio/executor_work_guard.hpp>
#include <asio/posix/stream_descriptor.hpp>
#include <asio/signal_set.hpp>

namespace ibx {
namespace {

// A pending wait shares its state with the Task, so that the action may destroy the Task.
template <typename State>
class SharedWatch final : public Task {
 public:
  explicit SharedWatch(std::shared_ptr<State> state) : state_(std::move(state)) { state_->wait(); }
  SharedWatch(const SharedWatch&) = delete;
  SharedWatch& operator=(const SharedWatch&) = delete;
  ~SharedWatch() override { state_->stop(); }

 private:
  std::shared_ptr<State> state_;
};

class ReadableState : public std::enable_shared_from_this<ReadableState> {
 public:
  ReadableState(asio::io_context& context, int fd, EventLoop::Action action)
      : descriptor_(context, fd), action_(std::move(action)) {}

  // Each new wait re-arms epoll, so data that the action left unread is reported again.
  void wait() {
    descriptor_.async_wait(asio::posix::descriptor_base::wait_read, [self = shared_from_this()](std::error_code) {
      if (self->descriptor_.is_open()) self->action_();
      if (self->descriptor_.is_open()) self->wait();
    });
  }
  void stop() { descriptor_.release(); }

 private:
  asio::posix::stream_descriptor descriptor_;
  EventLoop::Action action_;
};

class SignalState : public std::enable_shared_from_this<SignalState> {
 public:
  SignalState(asio::io_context& context, std::initializer_list<int> signals, std::function<void(int)> action)
      : signals_(context), action_(std::move(action)) {
    for (const int signal : signals) signals_.add(signal);
  }

  void wait() {
    signals_.async_wait([self = shared_from_this()](std::error_code error, int signal) {
      if (!error && !self->stopped_) self->action_(signal);
      if (!self->stopped_) self->wait();
    });
  }
  void stop() {
    stopped_ = true;
    signals_.cancel();
    signals_.clear();
  }

 private:
  asio::signal_set signals_;
  std::function<void(int)> action_;
  bool stopped_ = false;
};

}  // namespace

std::unique_ptr<Task> AsioLoop::watch_readable(int fd, Action action) {
  return std::make_unique<SharedWatch<ReadableState>>(std::make_shared<ReadableState>(context_, fd, std::move(action)));
}

std::unique_ptr<Task> AsioLoop::watch_signals(std::initializer_list<int> signals, std::function<void(int)> action) {
  return std::make_unique<SharedWatch<SignalState>>(
      std::make_shared<SignalState>(context_, signals, std::move(action)));
}

void AsioLoop::run_until(const std::function<bool()>& done) {
  const auto keep_running = asio::make_work_guard(context_);
  context_.restart();
  while (!done()) context_.run_one();
}

// The alarm is only ever moved earlier. A needless wake-up now and then costs less than a system call for each
// cancelled timer.
void AsioLoop::deadline_moved_up() {
  const auto next = next_deadline();
  if (!next || *next >= alarm_time_) return;
  alarm_time_ = *next;
  alarm_.expires_at(alarm_time_);
  alarm_.async_wait([this](std::error_code cancelled) {
    if (cancelled) return;
    alarm_time_ = TimePoint::min();
    run_due_timers();
    alarm_time_ = TimePoint::max();
    deadline_moved_up();
  });
}

std::unique_ptr<EventLoop> make_asio_loop() { return std::make_unique<AsioLoop>(); }

}  // namespace ibx
