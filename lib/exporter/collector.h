#pragma once

#include "collect/sweep_timer.h"
#include "collect/watch.h"
#include "exporter/fabric_metrics.h"
#include "exporter/manager_poller.h"
#include "exporter/port_poller.h"
#include "report/failures.h"
#include "via/connection.h"

namespace ibx {

// Parts that cost too much to read in every sweep. They get a discovery of their own, and never hold up the counters.
struct SlowSweep {
  Parts parts;
  Duration interval{};
  std::function<std::vector<MetricFamily>(const Snapshot&, const NodeNameMap&)> metrics;
};

struct CollectorOptions {
  Duration interval = std::chrono::seconds(15);  // from the start of one sweep to the start of the next
  WatchOptions watch = WatchOptions{{.counters = standard_counters, .managers = true}}.for_long_runs();
  std::optional<SlowSweep> slow_sweep;
  check::Criteria criteria;                           // for the findings; it has the names too
  uint64_t criteria_version = 0;                      // whoever changes the criteria counts this up
  std::optional<history::RecorderOptions> recording;  // its log is set by the collector
  // Opens a port again after its device has gone.
  std::function<Result<Connection>(const std::string& via, const EngineOptions&)> reconnect;
  // Told of each failure when it first appears, and of recovery.
  std::function<void(std::string_view)> log;
  // Told when there are new metrics, if it is set.
  std::function<void()> on_sweep;
};

// Sweeps one fabric in the background for as long as it lives, and keeps the last sweep's metrics ready.
class Collector {
 public:
  // The options must outlive it.
  Collector(Connection connection, const CollectorOptions& options);
  // For a port that is not open: each sweep tries it.
  Collector(EventLoop& loop, std::string via, const EngineOptions& engine, const CollectorOptions& options);

  // Lets the sweep under way end, and starts no other.
  void stop_after_this_sweep() { repeat_ = false; }
  // Whether a sweep has ended, and no slow one is under way.
  [[nodiscard]] bool has_swept() const { return metrics_.sweeps() != 0 && !is_sweeping_slowly_; }

  [[nodiscard]] const FabricMetrics& metrics() const { return metrics_; }
  // Null if it does not record.
  [[nodiscard]] const history::Recorder* recorder() const { return recorder_ ? &*recorder_ : nullptr; }
  // Zero while the port is not open.
  [[nodiscard]] Guid port_guid() const { return connection_ ? connection_->engine->port().gid.guid : Guid{}; }

  // Told when a sweep reads the fabric, after one that did not or after the port had to be opened.
  std::function<void(const Snapshot&)> on_coming_up;

 private:
  void begin_sweep();
  Result<> ensure_connection();
  void look_for_changes(bool may_sweep_again);
  void end_sweep(const Snapshot* snapshot, const std::vector<std::string>& problems);
  void begin_slow_sweep_if_due();
  void log_new(RepeatFilter& logged, const std::vector<std::string>& problems) const;

  const CollectorOptions& options_;
  EventLoop& loop_;
  EngineOptions engine_options_;
  std::optional<Connection> connection_;
  std::optional<Watch> watch_, slow_watch_;
  std::optional<ManagerPoller> manager_poller_;
  std::optional<PortPoller> port_poller_;
  std::optional<history::Recorder> recorder_;
  uint64_t recorded_discoveries_ = 0, criteria_version_ = 0;
  FabricMetrics metrics_;
  SweepTimer timer_;
  bool repeat_ = true;
  bool was_up_ = false;
  bool is_sweeping_slowly_ = false;
  RepeatFilter logged_, logged_slow_;
  TimePoint began_, slow_sweep_due_;
};

}  // namespace ibx
