#pragma once

#include "check/diagnosis.h"
#include "exporter/link_history.h"
#include "exporter/metrics_text.h"
#include "history/recorder.h"
#include "model/snapshot.h"

namespace ibx {

// The metrics of one fabric's last sweep, and of how its sweeps have gone.
class FabricMetrics {
 public:
  FabricMetrics(std::string via, Duration interval, TimePoint now)
      : via_(std::move(via)), interval_(interval), last_success_(now) {}

  // What the state folder, the recorder and the last sweep add to a sweep.
  struct Past {
    check::RunFacts run;
    const Snapshot* remembered = nullptr;  // null with no recorder
    history::Recorder::Changes changes;
    std::span<const PortDelta> deltas;  // since the sweep before
  };

  // Takes a sweep that has ended. A null snapshot is one that could not begin.
  void record(const Snapshot* snapshot, const check::Criteria& criteria, Duration took, TimePoint ended,
              const Past& past);
  // Takes the metrics of a slow sweep, which stay until the next.
  void record_slow(std::vector<MetricFamily> families);
  void add_to(std::vector<MetricFamilies>& sources, TimePoint now) const;

  [[nodiscard]] const std::string& via() const { return via_; }
  [[nodiscard]] uint64_t sweeps() const { return sweeps_; }
  // Whether the last sweep read any port.
  [[nodiscard]] bool up() const { return counts_.ports_read != 0; }

 private:
  [[nodiscard]] std::vector<MetricFamily> own_metrics(TimePoint now) const;

  std::string via_;
  Duration interval_;
  MetricFamilies swept_, slow_;
  std::vector<MetricFamily> verdict_;  // it stays while the recorder sees nothing that could change it
  LinkHistory history_;
  TimePoint last_success_;
  Duration took_{};
  uint64_t sweeps_ = 0, failed_sweeps_ = 0;
  struct Counts {
    uint64_t linked_ports = 0, ports_read = 0, failed_nodes = 0;
  } counts_;
};

}  // namespace ibx
