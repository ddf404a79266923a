#include "applets/perfquery/rounds.h"

#include <csignal>

#include "applets/common/progress.h"
#include "collect/sweep_timer.h"

namespace ibx::applets::perfquery {

Result<Ending> run_rounds(Context& context, const Rounds& rounds, Round& round) {
  EventLoop& loop = context.loop;
  bool stopped = false;
  const auto signals = rounds.interval ? loop.watch_signals({SIGINT, SIGTERM}, [&](int) { stopped = true; }) : nullptr;
  bool is_read = false;
  TimePoint began;
  SweepTimer timer(loop, rounds.interval.value_or(Duration()), [&] {
    began = loop.now();
    round.read([&] { is_read = true; });
  });
  const auto await_reading = [&] {
    loop.run_until([&] { return is_read || stopped; });
    return std::exchange(is_read, false);
  };

  if (const Progress progress(context, "Reading counters"); !await_reading()) return RunOutcome::failed;
  RunOutcome status = round.judge();
  if (!rounds.interval || status == RunOutcome::failed) {
    round.print();
    return status;
  }
  began = loop.now();
  for (uint64_t shown = 0; shown != rounds.count; ++shown) {
    timer.again(began);
    if (!await_reading()) break;
    if (round.judge() != RunOutcome::healthy) status = RunOutcome::incomplete;
    round.print();
    IBX_TRY(context.out.flush());
  }
  return status;
}

}  // namespace ibx::applets::perfquery
