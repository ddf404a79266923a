#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "base/time.h"

namespace ibx {

// Something that goes on in the event loop until it is destroyed, which its own callback may do.
class Task {
 public:
  Task() = default;
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;
};

// Time and waiting, on one thread: Asio in the product, virtual time in tests.
class EventLoop {
 public:
  using Action = std::function<void()>;
  using TimerId = std::pair<TimePoint, uint64_t>;

  virtual ~EventLoop() = default;

  [[nodiscard]] virtual TimePoint now() const = 0;
  // Derived from now(), so it never jumps. It does not follow changes made to the system's clock after the loop was
  // created.
  [[nodiscard]] WallTime wall_time() const { return wall_time_at_zero_ + now().time_since_epoch(); }

  // Actions run in order of time, then of these calls. Prefer Timer, which cancels itself.
  TimerId at(TimePoint when, Action action);
  TimerId after(Duration delay, Action action) { return at(now() + delay, std::move(action)); }
  void cancel(TimerId timer) { timers_.erase(timer); }

  // `action` runs whenever `fd` is readable or broken. The descriptor stays the caller's, and must outlive the watch.
  [[nodiscard]] virtual std::unique_ptr<Task> watch_readable(int fd, Action action) = 0;
  [[nodiscard]] virtual std::unique_ptr<Task> watch_signals(std::initializer_list<int> signals,
                                                            std::function<void(int)> action) = 0;

  // Runs events until `done` holds. Not to be called from inside an event.
  virtual void run_until(const std::function<bool()>& done) = 0;
  void run_for(Duration duration);

 protected:
  [[nodiscard]] std::optional<TimePoint> next_deadline() const;
  void run_due_timers();
  virtual void deadline_moved_up() {}

 private:
  std::map<TimerId, Action> timers_;
  uint64_t timers_made_ = 0;
  WallTime wall_time_at_zero_ = wall_clock() - std::chrono::steady_clock::now().time_since_epoch();
};

// One pending action, cancelled by the next start and by destruction.
class Timer {
 public:
  explicit Timer(EventLoop& loop) : loop_(loop) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  void start_at(TimePoint when, EventLoop::Action action) {
    cancel();
    id_ = loop_.at(when, std::move(action));
  }
  void start_after(Duration delay, EventLoop::Action action) { start_at(loop_.now() + delay, std::move(action)); }
  void cancel() { loop_.cancel(id_); }

 private:
  EventLoop& loop_;
  EventLoop::TimerId id_;
};

// For one-shot commands: calls `start` with a completion, and runs the loop until that has been called.
template <typename T, typename Start>
T wait_for(EventLoop& loop, Start&& start) {
  std::optional<T> result;
  std::forward<Start>(start)([&result](T value) { result.emplace(std::move(value)); });
  loop.run_until([&result] { return result.has_value(); });
  return *std::move(result);
}

// The same for a task that gives a T.
template <typename T, typename Start>
T wait_for_task(EventLoop& loop, const Start& start) {
  std::unique_ptr<Task> task;
  return wait_for<T>(loop, [&](auto done) { task = start(done); });
}

// The loop on real time. base/asio_loop.h has its class, for code that needs Asio's sockets.
std::unique_ptr<EventLoop> make_asio_loop();

}  // namespace ibx
