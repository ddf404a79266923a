#include "exporter/fabric_metrics.h"

#include <algorithm>
#include <set>

#include "exporter/port_metrics.h"
#include "exporter/verdict_metrics.h"

namespace ibx {
namespace {

// A node that discovery never identified counts once for each cable that leads to it.
size_t count_failed_nodes(const Snapshot& snapshot) {
  std::set<NodeIndex> known;
  size_t unknown = 0;
  for (const Failure* failure : snapshot.failures()) {
    // These are failures of a link or a route, not of a node.
    if (failure->kind == Failure::Kind::link_changed || failure->kind == Failure::Kind::unreachable) continue;
    const auto remembered = failure->behind ? snapshot.graph().port(*failure->behind).peer : std::nullopt;
    if (failure->node || remembered) {
      known.insert(failure->node ? *failure->node : remembered->node);
    } else {
      ++unknown;
    }
  }
  return known.size() + unknown;
}

}  // namespace

void FabricMetrics::record(const Snapshot* snapshot, const check::Criteria& criteria, Duration took, TimePoint ended,
                           const Past& past) {
  const MetricFamilies earlier = std::exchange(swept_, nullptr);
  counts_ = {};
  if (snapshot != nullptr && snapshot->counters && snapshot->counters->not_run() == nullptr) {
    counts_ = {snapshot->counters->linked_ports, snapshot->counters->ports.size(), count_failed_nodes(*snapshot)};
  }
  // A file without counters still tells cables and rates.
  if (snapshot != nullptr && (up() || !snapshot->counters)) {
    if (past.remembered == nullptr || past.changes.may_change_verdict) {
      verdict_ = verdict_metrics(*snapshot, criteria, past.run);
      if (past.remembered != nullptr) verdict_.push_back(manager_presence(*snapshot, *past.remembered, criteria.names));
    }
    if (past.changes.has_other_memory) history_.start_from(past.remembered->graph(), criteria.names);
    std::vector<MetricFamily> all = verdict_;
    std::ranges::move(history_.update(*snapshot, criteria.names), std::back_inserter(all));
    std::ranges::move(port_metrics(*snapshot, criteria.names, past.deltas), std::back_inserter(all));
    if (earlier) share_labels(all, *earlier);
    swept_ = std::make_shared<std::vector<MetricFamily>>(std::move(all));
  }
  took_ = took;
  ++sweeps_;
  if (up()) {
    last_success_ = ended;
  } else {
    ++failed_sweeps_;
  }
}

void FabricMetrics::record_slow(std::vector<MetricFamily> families) {
  slow_ = std::make_shared<std::vector<MetricFamily>>(std::move(families));
}

void FabricMetrics::add_to(std::vector<MetricFamilies>& sources, TimePoint now) const {
  sources.push_back(std::make_shared<std::vector<MetricFamily>>(own_metrics(now)));
  if (swept_) sources.push_back(swept_);
  if (swept_ && slow_) sources.push_back(slow_);
}

std::vector<MetricFamily> FabricMetrics::own_metrics(TimePoint now) const {
  const std::string labels = metric_label("fabric", via_);
  std::vector<MetricFamily> all;
  const auto family = [&](std::string_view name, std::string_view help) -> MetricFamily& {
    return all.emplace_back(fmt::format("infiniband_exporter_{}", name), help);
  };
  family("fabric_up", "1 if the last sweep read any port.").add(labels, up() ? 1 : 0);
  family("sweep_age_seconds", "Time since the last sweep that read any port, or else since the start.")
      .add_real(labels, to_seconds(now - last_success_));
  family("sweep_duration_seconds", "Time that the last sweep took, with any discovery.")
      .add_real(labels, to_seconds(took_));
  family("sweep_interval_seconds", "Time between the starts of sweeps.").add_real(labels, to_seconds(interval_));
  family("sweeps_total", "Sweeps that have ended.").add(labels, sweeps_);
  family("sweep_failures_total", "Sweeps that read no port.").add(labels, failed_sweeps_);
  family("linked_ports", "Ports that the last sweep had to read.").add(labels, counts_.linked_ports);
  family("read_ports", "Ports that the last sweep read.").add(labels, counts_.ports_read);
  family("failed_nodes", "Nodes that the last sweep or discovery could not read.").add(labels, counts_.failed_nodes);
  return all;
}

}  // namespace ibx
