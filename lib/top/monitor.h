#pragma once

#include "collect/sweep_timer.h"
#include "collect/watch.h"
#include "top/flows.h"

namespace ibx::top {

struct MonitorOptions {
  Duration interval = std::chrono::seconds(2);  // from the start of one sweep to the start of the next
  Duration first_interval = interval;           // the same, between the first two
  DiscoveryOptions discovery;
  std::vector<std::string> only;  // names, ranges and globs; none for all nodes
};

// Samples one fabric at its own pace, so that a sick fabric does not hold up the others.
class Monitor {
 public:
  // The first sample has no rates: it tells only what could be read. False ends the sampling.
  using Listener = std::function<bool(Sample sample, bool is_first)>;

  // The names must outlive it.
  Monitor(Engine& engine, std::string via, const NodeNameMap& names, const MonitorOptions& options, Listener listener);

  [[nodiscard]] const Graph& graph() const { return watch_.snapshot().graph(); }

 private:
  void end_sweep();

  Sampler sampler_;
  Duration interval_;
  Listener listener_;
  Watch watch_;
  SweepTimer timer_;
  bool is_first_ = true;
};

}  // namespace ibx::top
