#include "applets/perfquery/rounds.h"

#include <csignal>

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

}  // namespace ibx::applets::perfquery
