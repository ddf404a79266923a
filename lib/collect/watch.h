#pragma once

#include <map>

#include "collect/counter_sweep.h"
#include "collect/discovery.h"
#include "config/vs_keys.h"
#include "model/counter_delta.h"
#include "model/snapshot.h"

namespace ibx {

struct WatchOptions {
  Parts parts;
  DiscoveryOptions discovery;
  // Zero is every update. A sign of change brings the next discovery forward to a tenth of this; the gap then doubles
  // until it is back. Counters and managers are read in every update, and the other parts after each discovery.
  Duration rediscover_every{};
  // Keeps in the graph the nodes that have fallen silent, and those behind them. Discovery's failures still name them.
  bool keep_silent_nodes = false;
  PortChooser swept_ports = ports_with_counters;
  VsKeys vs_keys;

  [[nodiscard]] WatchOptions for_long_runs() const {
    return {parts, discovery, std::chrono::minutes(5), true, swept_ports, vs_keys};
  }
};

// Fills the snapshot of one fabric, once or again and again. Destroying it stops it.
class Watch {
 public:
  Watch(Engine& engine, std::string via, WatchOptions options);

  // Takes this topology for a discovery that has just ended.
  void start_from(Topology topology);
  // Has the next update begin with a discovery.
  void distrust_topology() { discovered_at_.reset(); }
  // `done` runs from the event loop. One update at a time.
  void update(std::function<void()> done);

  // These hold from the end of one update to the start of the next.
  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] const std::vector<PortDelta>& deltas() const { return deltas_; }  // since the update before
  // When the update began to read counters, after any discovery.
  [[nodiscard]] TimePoint sweep_began() const { return sweep_began_; }
  // The watch then begins afresh.
  Snapshot take();

 private:
  void start_discovery();
  void take_topology(Topology found);
  template <typename Part, typename Start>
  void start_part(std::optional<Part>& part, const Start& start);
  void start_managers();
  void start_hardware();
  void start_sweep();
  void check_sweep(CounterSweep sweep);
  void take_audit(std::vector<Failure> moved);
  void end_task(const void* filled);
  [[nodiscard]] bool shows_change() const;

  Engine& engine_;
  WatchOptions options_;
  Snapshot snapshot_;
  std::vector<PortDelta> deltas_;
  KnownAgents agents_;

  std::optional<TimePoint> discovered_at_;  // none: the graph is not to be trusted
  std::pair<Lid, Lid> own_and_sm_lid_;      // at that time
  Duration discovery_gap_;
  TimePoint sweep_began_;
  bool lids_moved_ = false;  // by the last audit
  bool link_went_ = false;   // during the last discovery, and no sweep has ended since
  CounterSweep unchecked_;   // from the end of a sweep until its LIDs are trusted

  std::function<void()> done_;
  std::map<const void*, std::unique_ptr<Task>> tasks_;  // by the member of the snapshot that each fills
};

// Updates them side by side, and waits. Their engines share the loop.
void update_all(EventLoop& loop, std::span<const std::unique_ptr<Watch>> watches);
// For one-shot commands on one fabric.
Snapshot take_snapshot(Engine& engine, const WatchOptions& options);

}  // namespace ibx
