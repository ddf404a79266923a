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
  VsKeys vs_keys;
  // Never discover again, since that would renumber the nodes. A port whose LID has moved loses its reading.
  bool keep_topology = false;
  // Verify every end port's LID after each sweep, at one SMP each. Otherwise only ports with a surprising reading are
  // verified.
  bool verify_every_lid = false;

  [[nodiscard]] WatchOptions for_long_runs() const {
    return {parts, discovery, std::chrono::minutes(5), true, vs_keys};
  }
};

// Fills the snapshot of one fabric, once or again and again. Destroying it stops it.
class Watch {
 public:
  Watch(Engine& engine, std::string via, WatchOptions options);

  // Has the next update add the wanted parts to this snapshot, with no discovery.
  void start_from(Snapshot snapshot);
  // Has the next update begin with a discovery.
  void distrust_topology() { discovered_at_.reset(); }
  // `done` runs from the event loop. One update at a time.
  void update(std::function<void()> done);

  // These hold from the end of one update to the start of the next.
  [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }
  [[nodiscard]] const std::vector<PortDelta>& deltas() const { return deltas_; }  // since the update before
  // When the update began to read counters, after any discovery.
  [[nodiscard]] TimePoint sweep_began() const { return sweep_began_; }
  // How many have ended so far.
  [[nodiscard]] uint64_t discoveries() const { return discoveries_; }
  // The watch then begins afresh.
  Snapshot take();

 private:
  void start_discovery();
  void take_topology(Topology found);
  void start_parts();
  void start_readers();
  template <typename Part, typename Start>
  void start_part(std::optional<Part>& part, const Start& start);
  void start_managers();
  void start_partitions();
  void start_tables();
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
  Partitions memberships_;  // read only from a limited member, which must know who can answer it

  std::optional<TimePoint> discovered_at_;  // none: the graph is not to be trusted
  std::pair<Lid, Lid> own_and_sm_lid_;      // at that time
  Duration discovery_gap_;
  uint64_t discoveries_ = 0;
  bool has_down_ports_ = false;  // they count nothing, so one reading lasts until the next discovery
  TimePoint sweep_began_;
  bool was_given_ = false;   // the snapshot came from start_from(), and no update has begun since
  bool lids_moved_ = false;  // by the last audit
  bool link_went_ = false;   // during the last discovery, and no sweep has ended since
  CounterSweep unchecked_;   // from the end of a sweep until its LIDs are trusted

  Timer start_;
  std::function<void()> done_;
  std::map<const void*, std::unique_ptr<Task>> tasks_;  // by the member of the snapshot that each fills
};

// Updates them side by side, and waits. Their engines share the loop.
void update_all(EventLoop& loop, std::span<const std::unique_ptr<Watch>> watches);
// For one-shot commands on one fabric.
Snapshot take_snapshot(Engine& engine, const WatchOptions& options);
// Reads the wanted parts into a snapshot, and waits. Its graph stays as it is.
void add_to_snapshot(Engine& engine, Snapshot& snapshot, WatchOptions options);

}  // namespace ibx
