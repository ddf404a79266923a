#pragma once

#include "collect/watch.h"
#include "top/flows.h"

namespace ibx::top {

struct MonitorOptions {
  Duration interval = std::chrono::seconds(2);  // from the start of one sweep to the start of the next
  Duration first_interval = interval;           // the same, between the first two
  bool ask_for_fdr10 = true;
};

// Samples one fabric on a beat of its own, so that a sick fabric does not hold up the others.
class Monitor {
 public:
  // The first sample has no rates: it tells only what could be read.
  using Listener = std::function<void(Sample sample, bool is_first)>;

  Monitor(Engine& engine, Sampler sampler, const MonitorOptions& options, Listener listener);

  // For the listener: no further sweep is started.
  void stop() { beat_.cancel(); }

 private:
  void begin_sweep();
  void end_sweep();

  EventLoop& loop_;
  Sampler sampler_;
  MonitorOptions options_;
  Listener listener_;
  FabricWatch watch_;
  Timer beat_;
  bool is_first_ = true;
};

}  // namespace ibx::top
