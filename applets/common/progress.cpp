#include "applets/common/progress.h"

#include <fmt/format.h>
#include <sys/time.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>

namespace ibx::applets {
namespace {

constexpr int draws_per_second = 4;
// Less than a terminal's width, since a line that wraps cannot be rewritten.
constexpr size_t line_width = 64, status_width = line_width - 10;

// The handler may interrupt the writing of a status, so a new one goes to the buffer that is not on show.
std::array<std::array<char, status_width + 1>, 2> statuses;
std::atomic<size_t> status_on_show;
std::atomic<int> draws;
std::atomic<bool> has_drawn;
Progress* innermost_progress = nullptr;

void write_line(std::string_view text) {
  std::array<char, line_width + 2> line{};
  fmt::format_to_n(line.data(), line.size(), "\r{:{}}\r", text, line_width);
  const ssize_t written = write(STDERR_FILENO, line.data(), line.size());
  static_cast<void>(written);
}

// A signal handler, so it does not allocate.
void draw_progress(int /*signal*/) {
  const int saved_errno = errno;
  // A job in the background must not write over the shell's prompt.
  if (const pid_t foreground = tcgetpgrp(STDERR_FILENO); foreground <= 0 || foreground == getpgrp()) {
    std::array<char, line_width> text{};
    const int seconds = 1 + draws / draws_per_second;
    const auto end = fmt::format_to_n(text.data(), text.size(), "{}, {} s", statuses[status_on_show].data(), seconds);
    write_line({text.data(), end.out});
    has_drawn = true;
  }
  ++draws;
  errno = saved_errno;
}

}  // namespace

Progress::Progress(const Context& context, std::string_view work)
    : Progress(context, [text = std::string(work)] { return text; }) {}

Progress::Progress(const Context& context, std::function<std::string()> status)
    : status_(std::move(status)), refresh_(context.loop), is_shown_(context.err.is_terminal()) {
  if (!is_shown_) return;
  outer_ = std::exchange(innermost_progress, this);
  refresh();
  if (outer_ != nullptr) {
    outer_->refresh_.cancel();
    return;
  }
  draws = 0;
  struct sigaction action {};
  action.sa_handler = draw_progress;
  action.sa_flags = SA_RESTART;
  sigaction(SIGALRM, &action, &earlier_action_);
  const itimerval after_a_second{.it_interval = {.tv_usec = 1'000'000 / draws_per_second}, .it_value = {.tv_sec = 1}};
  setitimer(ITIMER_REAL, &after_a_second, nullptr);
}

Progress::~Progress() {
  if (!is_shown_) return;
  innermost_progress = outer_;
  if (outer_ != nullptr) {
    outer_->refresh();
    return;
  }
  const itimerval never{};
  setitimer(ITIMER_REAL, &never, nullptr);
  sigaction(SIGALRM, &earlier_action_, nullptr);
  wipe();
}

void Progress::wipe() {
  if (has_drawn.exchange(false)) write_line({});
}

void Progress::refresh() {
  const size_t hidden = 1 - status_on_show;
  statuses[hidden] = {};
  status_().copy(statuses[hidden].data(), status_width);
  status_on_show = hidden;
  refresh_.start_after(std::chrono::milliseconds(1000 / draws_per_second), [this] { refresh(); });
}

void wait_for_interval(const Context& context, Duration interval) {
  const Progress progress(context, fmt::format("Waiting {:g} s for the second look", to_seconds(interval)));
  context.loop.run_for(interval);
}

}  // namespace ibx::applets
