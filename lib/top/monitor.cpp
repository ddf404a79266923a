#include "top/monitor.h"

namespace ibx::top {

Monitor::Monitor(Engine& engine, std::string via, const NodeNameMap& names, const MonitorOptions& options,
                 Listener listener)
    : sampler_(names, options.only),
      interval_(options.interval),
      listener_(std::move(listener)),
      watch_(engine, std::move(via), {{flow_counters}, options.discovery, std::chrono::minutes(2)}),
      timer_(engine.loop(), options.first_interval, [this] { watch_.update([this] { end_sweep(); }); }) {}

void Monitor::end_sweep() {
  if (!listener_(sampler_.take(watch_.snapshot(), watch_.deltas()), std::exchange(is_first_, false))) return;
  timer_.again(watch_.sweep_began());
  timer_.set_interval(interval_);
}

}  // namespace ibx::top
