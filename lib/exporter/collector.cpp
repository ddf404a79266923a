#include "exporter/collector.h"

#include <algorithm>

#include "report/listings/cable_report.h"

namespace ibx {
namespace {

constexpr size_t max_problems_logged = 20;

}  // namespace

Collector::Collector(Connection connection, const CollectorOptions& options)
    : Collector(connection.engine->loop(), connection.via, connection.engine->options(), options) {
  connection_.emplace(std::move(connection));
  was_up_ = true;
}

Collector::Collector(EventLoop& loop, std::string via, const EngineOptions& engine, const CollectorOptions& options)
    : options_(options),
      loop_(loop),
      engine_options_(engine),
      metrics_(std::move(via), options.interval, loop.now()),
      timer_(loop, options.interval, [this] { begin_sweep(); }) {
  if (auto recording = options.recording) {
    recording->log = [this](std::string_view message) { options_.log(fmt::format("{}: {}", metrics_.via(), message)); };
    recorder_.emplace(*std::move(recording));
  }
}

void Collector::begin_sweep() {
  began_ = loop_.now();
  if (const Result<> connected = ensure_connection(); !connected)
    return end_sweep(nullptr, {connected.error().message});
  const bool has_other_criteria =
      std::exchange(criteria_version_, options_.criteria_version) != options_.criteria_version;
  if (manager_poller_->take_change() || has_other_criteria) watch_->distrust_topology();
  watch_->update([this] { look_for_changes(true); });
}

// A sweep whose graph proves to be out of date is done again after a discovery, so that a fault shows at once.
void Collector::look_for_changes(bool may_sweep_again) {
  const Snapshot& snapshot = watch_->snapshot();
  const auto go_on = [this, &snapshot, may_sweep_again](bool has_changed) {
    if (has_changed) watch_->distrust_topology();
    if (has_changed && may_sweep_again) return watch_->update([this] { look_for_changes(false); });
    end_sweep(&snapshot, describe_failures(snapshot, options_.criteria.names));
  };
  if (!repeat_ || !snapshot.counters || snapshot.counters->ports.empty()) return go_on(false);
  if (port_poller_->failing_nodes_changed(snapshot) && watch_->discoveries() == recorded_discoveries_)
    return go_on(true);
  port_poller_->poll(snapshot, watch_->deltas(),
                     recorder_ ? recorder_->ports_with_losses(snapshot) : std::vector<PortRef>(), go_on);
}

Result<> Collector::ensure_connection() {
  if (connection_ && (connection_->engine->port_lost() || !connection_->transport->refresh())) {
    port_poller_.reset();
    watch_.reset();
    recorded_discoveries_ = 0;
    slow_watch_.reset();
    manager_poller_.reset();
    is_sweeping_slowly_ = false;
    slow_sweep_due_ = {};
    connection_.reset();
  }
  if (!connection_) connection_ = IBX_TRY(options_.reconnect(metrics_.via(), engine_options_));
  if (!watch_) {
    WatchOptions verified = options_.watch;
    verified.verify_every_lid = true;
    watch_.emplace(*connection_->engine, metrics_.via(), std::move(verified));
  }
  if (!port_poller_) port_poller_.emplace(*connection_->engine);
  if (!manager_poller_) manager_poller_.emplace(*connection_->engine, options_.watch.discovery.sa);
  return {};
}

void Collector::end_sweep(const Snapshot* snapshot, const std::vector<std::string>& problems) {
  FabricMetrics::Past past;
  if (snapshot != nullptr && snapshot->counters && !snapshot->counters->ports.empty()) {
    const bool is_rediscovered = std::exchange(recorded_discoveries_, watch_->discoveries()) != watch_->discoveries();
    past.deltas = watch_->deltas();
    if (recorder_) {
      past.changes = recorder_->take(*snapshot, options_.criteria, is_rediscovered, wall_clock(), watch_->deltas());
      past.run = recorder_->recalled().added_to({});
      past.remembered = &recorder_->remembered();
    }
  } else if (recorder_) {
    recorder_->pause();
  }
  metrics_.record(snapshot, options_.criteria, loop_.now() - began_, loop_.now(), past);
  if (problems.empty() && logged_.had_any()) options_.log(metrics_.via() + ": every port is read again");
  log_new(logged_, problems);
  if (snapshot != nullptr && metrics_.up()) {
    if (repeat_) manager_poller_->poll(*snapshot);
    begin_slow_sweep_if_due();
  }
  if (!std::exchange(was_up_, metrics_.up()) && metrics_.up() && on_coming_up) on_coming_up(*snapshot);
  if (options_.on_sweep) options_.on_sweep();
  if (repeat_) timer_.again(began_);
}

void Collector::begin_slow_sweep_if_due() {
  if (!options_.slow_sweep || is_sweeping_slowly_ || loop_.now() < slow_sweep_due_) return;
  const SlowSweep& slow = *options_.slow_sweep;
  slow_sweep_due_ = began_ + slow.interval;
  is_sweeping_slowly_ = true;
  slow_watch_.emplace(
      *connection_->engine, metrics_.via(),
      WatchOptions{.parts = slow.parts, .discovery = options_.watch.discovery, .vs_keys = options_.watch.vs_keys});
  slow_watch_->update([this, &slow] {
    is_sweeping_slowly_ = false;
    Snapshot snapshot = slow_watch_->take();
    metrics_.record_slow(slow.metrics(snapshot, options_.criteria.names));
    snapshot.topology.failures.clear();  // the other sweep tells of those
    std::vector<std::string> problems = describe_failures(snapshot, options_.criteria.names);
    std::ranges::move(describe_unsupported(snapshot, options_.criteria.names), std::back_inserter(problems));
    log_new(logged_slow_, problems);
    if (options_.on_sweep) options_.on_sweep();
  });
}

void Collector::log_new(RepeatFilter& logged, const std::vector<std::string>& problems) const {
  const auto log = [this](std::string_view message) { options_.log(fmt::format("{}: {}", metrics_.via(), message)); };
  const std::vector<std::string> fresh = logged.new_among(problems);
  for (const std::string& problem : std::span(fresh).first(std::min(fresh.size(), max_problems_logged))) log(problem);
  if (fresh.size() > max_problems_logged) log(fmt::format("and {} more", fresh.size() - max_problems_logged));
}

}  // namespace ibx
