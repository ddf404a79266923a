#include "exporter/port_metrics.h"

#include <unordered_set>

#include "model/analysis/port_use.h"
#include "model/naming/names.h"

namespace ibx {
namespace {

uint64_t data_bytes_per_second(LinkRate rate) { return static_cast<uint64_t>(rate.data_bits_per_second() / 8); }

uint64_t signalled_bytes_per_second(LinkRate rate) {
  return static_cast<uint64_t>(rate.signalled_bits_per_second() / 8);
}

std::string_view stock_type(const Node& node) {
  if (node.is_switch()) return "SW";
  return node.type() == NodeType::router ? "RT" : "CA";
}

// Empty if the LID was not read, which Prometheus treats as no label.
std::string lid_label(const Node& node, PortNumber port) {
  return node.is_addressed(port) ? std::to_string(raw(node.lid(port))) : "";
}

struct CollectorTally {
  uint64_t errors = 0, timeouts = 0;
};

// The families of switches, or of everything else.
struct KindMetrics {
  KindMetrics(std::string_view kind_name, std::string_view rate_prefix)
      : kind(kind_name),
        saturated(named("port_counter_saturated"), "1 for each counter that has stuck at its largest value."),
        rate(named(fmt::format("{}rate_bytes_per_second", rate_prefix)), "Data that the link can carry each way.",
             labels),
        raw_rate(named(fmt::format("{}raw_rate_bytes_per_second", rate_prefix)), "Signalling rate of the link.",
                 labels),
        stalled(named("port_stalled_ratio"),
                "Share of the time between the last two sweeps in which it had data and could not send.", labels),
        info(named("info"), "Name and LID."),
        uplink(named("uplink_info"), "What is at the other end of the cable."),
        duration(named("collect_duration_seconds"), "Time from the first request to this node to its last answer."),
        error(named("collect_error"), "1 if this node could not be asked, or refused."),
        timeout(named("collect_timeout"), "1 if this node did not answer.") {
    for (const Counter counter : Parts::all().counters) {
      counters.emplace_back(
          named(fmt::format("port_{}_total", metric_stem(counter))),
          fmt::format("{}{}.", to_string(counter), data_counters.contains(counter) ? " in bytes" : ""), labels);
    }
  }

  [[nodiscard]] std::string named(std::string_view rest) const { return fmt::format("infiniband_{}_{}", kind, rest); }

  void move_to(std::vector<MetricFamily>& all) {
    for (MetricFamily& family : counters) all.push_back(std::move(family));
    for (MetricFamily* family : {&saturated, &rate, &raw_rate, &stalled, &info, &uplink, &duration, &error, &timeout}) {
      all.push_back(std::move(*family));
    }
  }

  std::string_view kind;
  std::shared_ptr<LabelSets> labels = std::make_shared<LabelSets>();  // of the series that every port has
  std::vector<MetricFamily> counters;                                 // by Counter
  MetricFamily saturated, rate, raw_rate, stalled, info, uplink, duration, error, timeout;
  CollectorTally tally;
};

class PortMetricsWriter {
 public:
  PortMetricsWriter(const Snapshot& snapshot, const NodeNameMap& names, std::span<const PortDelta> deltas)
      : fabric_(metric_label("fabric", snapshot.via)), snapshot_(snapshot), deltas_(deltas) {
    for (const Node& node : graph_.nodes()) {
      // Escaped once, and without the label's own name, which varies.
      name_values_.push_back(metric_label("", name_of(node, names)));
    }
  }

  std::vector<MetricFamily> write() {
    for (NodeIndex index = 0; index < graph_.size(); ++index) add_node(index);
    std::vector<MetricFamily> all;
    // Another tool's file does not say how its collection went.
    if (!snapshot_.topology.is_dump()) all = collector_metrics();
    switches_.move_to(all);
    adapters_.move_to(all);
    return all;
  }

 private:
  // An adapter's ports have a GUID each, and count as devices of their own.
  void add_node(NodeIndex index) {
    const Node& node = graph_.node(index);
    std::vector<PortNumber> linked;
    for (unsigned port = 1; port <= node.port_count(); ++port) {
      if (node.is_linked(static_cast<PortNumber>(port))) linked.push_back(static_cast<PortNumber>(port));
    }
    if (node.is_switch()) return add_device(switches_, {index, 0}, linked);
    for (const PortNumber port : linked) add_device(adapters_, {index, port}, {&port, 1});
  }

  void add_device(KindMetrics& metrics, PortRef end, std::span<const PortNumber> ports) {
    const Node& node = graph_.node(end.node);
    const Guid guid = graph_.port(end).guid;
    // The GUID is what names a series.
    if (guid == Guid{} && snapshot_.topology.is_dump()) return;
    // Prometheus cannot take one series twice.
    if (!guids_seen_.insert(guid).second) return;
    const std::string device = fmt::format(R"({},guid="{}")", fabric_, to_string(guid));
    const std::string name = std::string(metrics.kind) + name_values_[end.node];
    metrics.info.add(fmt::format(R"({},{},lid="{}")", device, name, lid_label(node, end.port)), 1);
    add_outcome(metrics, device, end);

    for (const PortNumber number : ports) {
      const std::string port = device + ",port=\"" + std::to_string(number) + '"';
      const LinkRate rate = node.planes(number).size() > 1 ? node.summed_rate(number) : graph_.rate({end.node, number});
      const LabelSets::Id port_labels = metrics.labels->add(port);
      if (rate.known()) {
        const LabelSets::Id rate_labels = node.is_switch() ? port_labels : metrics.labels->add(device);
        metrics.rate.add(rate_labels, data_bytes_per_second(rate));
        metrics.raw_rate.add(rate_labels, signalled_bytes_per_second(rate));
      }
      if (const std::optional<PortRef> peer = node.ports[number].peer) add_uplink(metrics, port, name, *peer);
      const PortDelta* delta = find_delta(deltas_, {end.node, number});
      if (const auto share = delta != nullptr ? stalled_share(graph_, *delta) : std::nullopt)
        metrics.stalled.add_real(port_labels, *share);
      if (const PortReading* reading = sweep_.find({end.node, number}))
        add_counters(metrics, port_labels, reading->counters);
    }
  }

  void add_outcome(KindMetrics& metrics, std::string_view device, PortRef end) const {
    if (sweep_.node_times.empty()) return;
    const Failure* failure = sweep_.failure_at(end);
    const bool failed = failure != nullptr;
    const uint64_t timeouts = failed && failure->kind == Failure::Kind::no_answer ? 1 : 0;
    const uint64_t errors = failed ? 1 - timeouts : 0;
    const std::string labels = fmt::format(R"({},collector="{}")", device, metrics.kind);
    metrics.duration.add_real(labels, to_seconds(sweep_.node_times[end.node]));
    metrics.timeout.add(labels, timeouts);
    metrics.error.add(labels, errors);
    metrics.tally.timeouts += timeouts;
    metrics.tally.errors += errors;
  }

  void add_uplink(KindMetrics& metrics, std::string_view port, std::string_view name, PortRef peer) const {
    const Node& far = graph_.node(peer.node);
    metrics.uplink.add(
        fmt::format(R"({},{},uplink{},uplink_guid="{}",uplink_type="{}",uplink_port="{}",uplink_lid="{}")", port, name,
                    name_values_[peer.node], graph_.port(peer).guid != Guid{} ? to_string(graph_.port(peer).guid) : "",
                    stock_type(far), peer.port, lid_label(far, peer.port)),
        1);
  }

  static void add_counters(KindMetrics& metrics, LabelSets::Id port, const CounterValues& values) {
    // In place of an unbelievable 64-bit value there is the narrow counter's, which would make the series fall.
    for (const Counter counter : values.known() - values.unbelievable()) {
      MetricFamily& family = metrics.counters[raw(counter)];
      const uint64_t scale = data_counters.contains(counter) ? octets_per_data_unit : 1;
      if (values[counter] <= ~uint64_t{0} / octets_per_data_unit) {
        family.add(port, values[counter] * scale);
      } else {
        family.add_real(port, static_cast<double>(values[counter]) * static_cast<double>(scale));
      }
    }
    for (const Counter counter : values.saturated()) {
      metrics.saturated.add(fmt::format(R"({},counter="{}")", (*metrics.labels)[port], to_string(counter)), 1);
    }
  }

  [[nodiscard]] std::vector<MetricFamily> collector_metrics() const {
    MetricFamily duration("infiniband_exporter_collector_duration_seconds", "Time that the last run of a step took.");
    MetricFamily errors("infiniband_exporter_collect_errors", "Failures other than silence in the last run of a step.");
    MetricFamily timeouts("infiniband_exporter_collect_timeouts", "Silent nodes in the last run of a step.");
    MetricFamily last("infiniband_exporter_last_execution", "When the last sweep ended, in seconds since 1970.");
    const auto add = [&](std::string_view collector, Duration took, CollectorTally tally) {
      const std::string labels = fmt::format(R"({},collector="{}")", fabric_, collector);
      duration.add_real(labels, to_seconds(took));
      errors.add(labels, tally.errors);
      timeouts.add(labels, tally.timeouts);
      if (snapshot_.time) last.add(labels, static_cast<uint64_t>(to_seconds(*snapshot_.time)));
    };
    CollectorTally discovered;
    for (const Failure& failure : snapshot_.topology.failures) {
      ++(failure.kind == Failure::Kind::no_answer ? discovered.timeouts : discovered.errors);
    }
    add("ibnetdiscover", snapshot_.topology.elapsed, discovered);
    add(switches_.kind, sweep_.elapsed, switches_.tally);
    add(adapters_.kind, sweep_.elapsed, adapters_.tally);
    return {duration, errors, timeouts, last};
  }

  std::string fabric_;
  const Snapshot& snapshot_;
  std::span<const PortDelta> deltas_;
  const Graph& graph_ = snapshot_.graph();
  const CounterSweep no_counters_;
  const CounterSweep& sweep_ = snapshot_.counters ? *snapshot_.counters : no_counters_;
  std::vector<std::string> name_values_;  // by NodeIndex
  std::unordered_set<Guid> guids_seen_;
  KindMetrics switches_{"switch", "port_"};
  KindMetrics adapters_{"hca", ""};
};

}  // namespace

std::vector<MetricFamily> port_metrics(const Snapshot& snapshot, const NodeNameMap& names,
                                       std::span<const PortDelta> deltas) {
  return PortMetricsWriter(snapshot, names, deltas).write();
}

}  // namespace ibx
