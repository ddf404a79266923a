#include "exporter/collector.h"

#include "exporter/port_metrics.h"

namespace ibx {
namespace {

constexpr size_t max_problems_logged = 20;

// A node that discovery never identified counts once for each cable that leads to it.
size_t count_failed_nodes(const FabricWatch& watch) {
  std::set<NodeIndex> known;
  size_t unknown = 0;
  for (const DiscoveryFailure& failure : watch.discovery().failures) {
    // Neither says anything against a node.
    if (failure.kind == DiscoveryFailure::Kind::link_changed || failure.kind == DiscoveryFailure::Kind::unreachable)
      continue;
    const auto remembered = failure.via ? watch.discovery().graph.port(*failure.via).peer : std::nullopt;
    if (failure.node || remembered) {
      known.insert(failure.node ? *failure.node : remembered->node);
    } else {
      ++unknown;
    }
  }
  for (const SweepFailure& failure : watch.sweep().failures) known.insert(failure.node);
  return known.size() + unknown;
}

}  // namespace

Collector::Collector(Connection connection, const CollectorOptions& options)
    : Collector(connection.engine->loop(), connection.via, connection.engine->options(), options) {
  connection_.emplace(std::move(connection));
}

Collector::Collector(EventLoop& loop, std::string via, const EngineOptions& engine, const CollectorOptions& options)
    : options_(options),
      loop_(loop),
      via_(std::move(via)),
      engine_options_(engine),
      beat_(loop_),
      last_success_(loop_.now()) {
  beat_.start_after({}, [this] { begin_sweep(); });
}

void Collector::begin_sweep() {
  began_ = loop_.now();
  if (const Result<> connected = ensure_connection(); !connected) {
    port_metrics_.reset();
    counts_ = {};
    return end_sweep({connected.error().message});
  }
  watch_->update([this] { take_sweep(); });
}

Result<> Collector::ensure_connection() {
  if (connection_ && (connection_->engine->port_lost() || !connection_->transport->refresh())) {
    watch_.reset();
    connection_.reset();
  }
  if (!connection_) connection_ = IBX_TRY(options_.reconnect(via_, engine_options_));
  if (!watch_) watch_.emplace(*connection_->engine, options_.watch);
  return {};
}

void Collector::take_sweep() {
  const Discovery& discovery = watch_->discovery();
  const CounterSweep& sweep = watch_->sweep();
  // Dropped first, so that two copies are held only while a scrape still needs the old one.
  port_metrics_.reset();
  counts_ = {};
  if (!sweep.not_run) counts_ = {sweep.linked_ports, sweep.ports.size(), count_failed_nodes(*watch_)};
  if (!sweep.ports.empty()) {
    port_metrics_ = std::make_shared<std::vector<MetricFamily>>(port_metrics(via_, discovery, sweep, options_.names));
  }
  const NodeNamer namer = [this](const Node& node) {
    return options_.names.name_of(node.guid(), node.description.text());
  };
  std::vector<std::string> problems;
  for (const auto& failure : discovery.failures) problems.push_back(describe(failure, discovery.graph, namer));
  for (const auto& failure : sweep.failures) problems.push_back(describe(failure, discovery.graph, namer));
  if (sweep.not_run) problems.push_back(sweep.not_run->message);
  end_sweep(problems);
}

void Collector::end_sweep(const std::vector<std::string>& problems) {
  const TimePoint now = loop_.now();
  took_ = now - began_;
  ++sweeps_;
  if (up()) {
    last_success_ = now;
  } else {
    ++failed_sweeps_;
  }

  size_t fresh = 0;
  for (const std::string& problem : problems) {
    if (!logged_.contains(problem) && ++fresh <= max_problems_logged) options_.log(via_ + ": " + problem);
  }
  if (fresh > max_problems_logged) options_.log(fmt::format("{}: and {} more", via_, fresh - max_problems_logged));
  if (problems.empty() && !logged_.empty()) options_.log(via_ + ": every port is read again");
  logged_ = {problems.begin(), problems.end()};

  if (repeat_) beat_.start_at(std::max(now, began_ + options_.interval), [this] { begin_sweep(); });
}

void Collector::add_metrics_to(std::vector<MetricFamilies>& sources) const {
  sources.push_back(std::make_shared<std::vector<MetricFamily>>(own_metrics()));
  if (port_metrics_) sources.push_back(port_metrics_);
}

std::vector<MetricFamily> Collector::own_metrics() const {
  const std::string labels = metric_label("fabric", via_);
  std::vector<MetricFamily> all;
  const auto family = [&](std::string_view name, std::string_view help) -> MetricFamily& {
    return all.emplace_back(fmt::format("infiniband_exporter_{}", name), help);
  };
  family("fabric_up", "1 if the last sweep read any port.").add(labels, up() ? 1 : 0);
  family("sweep_age_seconds", "Time since the last sweep that read any port, or else since the start.")
      .add_real(labels, to_seconds(loop_.now() - last_success_));
  family("sweep_duration_seconds", "Time that the last sweep took, with any discovery.")
      .add_real(labels, to_seconds(took_));
  family("sweep_interval_seconds", "Time between the starts of sweeps.")
      .add_real(labels, to_seconds(options_.interval));
  family("sweeps_total", "Sweeps that have ended.").add(labels, sweeps_);
  family("sweep_failures_total", "Sweeps that read no port.").add(labels, failed_sweeps_);
  family("linked_ports", "Ports that the last sweep had to read.").add(labels, counts_.linked_ports);
  family("read_ports", "Ports that the last sweep read.").add(labels, counts_.ports_read);
  family("failed_nodes", "Nodes that the last sweep or discovery could not read.").add(labels, counts_.failed_nodes);
  return all;
}

}  // namespace ibx
