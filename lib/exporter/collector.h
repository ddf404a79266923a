#pragma once

#include <set>

#include "collect/watch.h"
#include "config/node_name_map.h"
#include "exporter/metrics_text.h"
#include "via/connection.h"

namespace ibx {

struct CollectorOptions {
  Duration interval = std::chrono::seconds(15);  // from the start of one sweep to the start of the next
  WatchOptions watch{.keep_silent_nodes = true};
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

  [[nodiscard]] uint64_t sweeps() const { return sweeps_; }
  // Whether the last sweep read any port.
  [[nodiscard]] bool up() const { return port_metrics_ != nullptr; }
  // Asks nothing of the fabric.
  void add_metrics_to(std::vector<MetricFamilies>& sources) const;

 private:
  void begin_sweep();
  Result<> ensure_connection();
  void take_sweep();
  void end_sweep(const std::vector<std::string>& problems);
  [[nodiscard]] std::vector<MetricFamily> own_metrics() const;

  const CollectorOptions& options_;
  EventLoop& loop_;
  std::string via_;
  EngineOptions engine_options_;
  std::optional<Connection> connection_;
  std::optional<FabricWatch> watch_;
  Timer beat_;
  bool repeat_ = true;

  MetricFamilies port_metrics_;
  std::set<std::string> logged_;  // the last sweep's problems
  TimePoint began_, last_success_;
  Duration took_{};
  uint64_t sweeps_ = 0, failed_sweeps_ = 0;
  struct Counts {
    uint64_t linked_ports = 0, ports_read = 0, failed_nodes = 0;
  } counts_;
};

}  // namespace ibx
