#include "top/monitor.h"

namespace ibx::top {

Monitor::Monitor(Engine& engine, Sampler sampler, const MonitorOptions& options, Listener listener)
    : loop_(engine.loop()),
      sampler_(std::move(sampler)),
      options_(options),
      listener_(std::move(listener)),
      watch_(engine, {flow_counters, std::chrono::minutes(2), options.ask_for_fdr10}),
      beat_(loop_) {
  beat_.start_after({}, [this] { begin_sweep(); });
}

void Monitor::begin_sweep() {
  watch_.update([this] { end_sweep(); });
}

void Monitor::end_sweep() {
  const bool is_first = std::exchange(is_first_, false);
  // Counted from the sweep and not from a discovery before it, so that no rate is taken over a mere moment.
  const TimePoint due = watch_.sweep().started + (is_first ? options_.first_interval : options_.interval);
  beat_.start_at(std::max(due, loop_.now()), [this] { begin_sweep(); });
  listener_(sampler_.take(watch_.discovery(), watch_.sweep(), watch_.deltas()), is_first);
}

}  // namespace ibx::top
