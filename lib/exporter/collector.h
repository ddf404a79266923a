#pragma once

#include "collect/sweep_timer.h"
#include "collect/watch.h"
#include "exporter/fabric_metrics.h"
#include "report/failures.h"
#include "via/connection.h"

namespace ibx {

struct CollectorOptions {
  Duration interval = std::chrono::seconds(15);  // from the start of one sweep to the start of the next
  WatchOptions watch = WatchOptions{{standard_counters}}.for_long_runs();
  NodeNameMap names;
  // Opens a port again after its device has gone.
  std::function<Result<Connection>(const std::string& via, const EngineOptions&)> reconnect;
  // Told of each failure when it first appears, and of recovery.
  std::function<void(std::string_view)> log;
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

  [[nodiscard]] const FabricMetrics& metrics() const { return metrics_; }

 private:
  void begin_sweep();
  Result<> ensure_connection();
  void end_sweep(const Snapshot* snapshot, const std::vector<std::string>& problems);

  const CollectorOptions& options_;
  EventLoop& loop_;
  EngineOptions engine_options_;
  std::optional<Connection> connection_;
  std::optional<Watch> watch_;
  FabricMetrics metrics_;
  SweepTimer timer_;
  bool repeat_ = true;
  RepeatFilter logged_;
  TimePoint began_;
};

}  // namespace ibx
