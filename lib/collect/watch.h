#pragma once

#include "collect/lid_audit.h"
#include "collect/manager_reader.h"
#include "model/counter_delta.h"

namespace ibx {

struct WatchOptions {
  CounterSet wanted = standard_counters;
  // A sign of change brings the next discovery forward to a tenth of this; the gap then doubles until it is back.
  Duration rediscover_every = std::chrono::minutes(5);
  bool ask_for_fdr10 = true;
  // Keeps in the graph the nodes that have fallen silent, and those behind them. Discovery's failures still name them.
  bool keep_silent_nodes = false;
  // Also asks for the subnet managers after each discovery, which is then made even where no counter can be read.
  bool read_managers = false;
};

// Sweeps one fabric again and again, and keeps its graph fresh enough for that. Destroying it stops it.
class FabricWatch {
 public:
  FabricWatch(Engine& engine, const WatchOptions& options);

  // Discovers if that is due, and sweeps. `done` runs from the event loop. One update at a time.
  void update(std::function<void()> done);

  // These belong together from the end of one update to the start of the next.
  [[nodiscard]] const Discovery& discovery() const { return discovery_; }
  [[nodiscard]] const CounterSweep& sweep() const { return sweep_; }
  [[nodiscard]] const std::vector<PortDelta>& deltas() const { return deltas_; }  // since the update before
  [[nodiscard]] const Managers& managers() const { return managers_; }
  [[nodiscard]] bool complete() const { return sweep_.complete() && discovery_.failures.empty(); }

 private:
  void start_discovery();
  void start_sweep();
  void check_sweep(CounterSweep sweep);
  void take_audit(std::vector<SweepFailure> moved);
  void end_update();
  [[nodiscard]] bool shows_change() const;

  Engine& engine_;
  WatchOptions options_;
  Discovery discovery_;
  KnownAgents agents_;
  CounterSweep sweep_;
  std::vector<PortDelta> deltas_;

  std::optional<TimePoint> discovered_at_;  // none: the graph is not to be trusted
  std::pair<Lid, Lid> own_and_sm_lid_;      // at that time
  Duration discovery_gap_;

  std::function<void()> done_;
  std::optional<Discoverer> discoverer_;
  std::optional<CounterSweeper> sweeper_;
  Managers managers_;
  std::optional<ManagerReader> manager_reader_;
  bool lids_moved_ = false;  // by the last audit
  CounterSweep unchecked_;   // from the end of a sweep until its LIDs are trusted
  std::optional<LidAudit> audit_;
};

}  // namespace ibx
