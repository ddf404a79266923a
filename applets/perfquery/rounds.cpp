#include "applets/perfquery/rounds.h"

#include <csignal>
#include <ctime>

namespace ibx::applets::perfquery {

Result<int> run_rounds(Context& context, const Rounds& rounds, Round& round) {
  EventLoop& loop = context.loop;
  bool stopped = false;
  const auto signals = rounds.interval ? loop.watch_signals({SIGINT, SIGTERM}, [&](int) { stopped = true; }) : nullptr;
  const auto read_at = [&](TimePoint when) {
    bool done = false;
    Timer start(loop);
    start.start_at(when, [&] { round.read([&] { done = true; }); });
    loop.run_until([&] { return done || stopped; });
    return done;
  };

  if (!read_at(loop.now())) return exit_failed;
  int status = round.judge();
  if (!rounds.interval || status == exit_failed) {
    round.print();
    return status;
  }
  TimePoint due = loop.now();
  for (uint64_t shown = 0; shown != rounds.count; ++shown) {
    due = std::max(due + *rounds.interval, loop.now());
    if (!read_at(due)) break;
    if (round.judge() != exit_success) status = exit_incomplete;
    round.print();
    IBX_TRY(context.out.flush());
  }
  return status;
}

double wall_clock_seconds() { return to_seconds(std::chrono::system_clock::now().time_since_epoch()); }

std::string time_of_day() {
  const std::time_t now = std::time(nullptr);
  std::tm local{};
  localtime_r(&now, &local);
  return fmt::format("{:02}:{:02}:{:02}", local.tm_hour, local.tm_min, local.tm_sec);
}

}  // namespace ibx::applets::perfquery
