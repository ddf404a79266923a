#include "collect/counter_sweep.h"

#include <algorithm>
#include <unordered_set>

#include "collect/agent_reader.h"
#include "collect/port_access.h"
#include "mad/pma.h"

namespace ibx {
namespace {

// Enough that hundreds of silent nodes wait side by side, and few enough to keep the engine's queues small.
constexpr size_t max_agents_at_once = 512;

class CounterSweeper final : public Task {
 public:
  CounterSweeper(Engine& engine, const Graph& graph, const SweepOptions& options,
                 std::function<void(CounterSweep)> done)
      : engine_(engine), graph_(graph), options_(options), done_(std::move(done)), start_(engine.loop()) {
    start_.start_after({}, [this] { begin(); });
  }

 private:
  void begin() {
    sent_before_ = engine_.tally().sent;
    sweep_.node_times.resize(graph_.size());
    sweep_.ports = blank_readings(options_.ports);
    sweep_.linked_ports = sweep_.ports.size();
    unasked_ = sweep_.ports;
    if (const Result<> ready = check_ready(); !ready) {
      sweep_.failures.push_back(
          {.kind = Failure::Kind::not_run, .reason = ready.error().message, .step = Failure::Step::counters});
      return finish();
    }
    start_agents();
  }

  Result<> check_ready() {
    if (engine_.port_lost()) return Failed(*engine_.port_lost());
    IBX_TRY(engine_.transport().refresh());
    IBX_TRY(check_can_route_by_lid(engine_.port()));
    if (sweep_.ports.empty()) return fail("discovery through {} found no linked port", to_string(engine_.port().name));
    return {};
  }

  [[nodiscard]] std::vector<PortReading> blank_readings(const PortChooser& chooser) const {
    const std::vector<PortRef> ports = chooser ? chooser(graph_) : std::vector<PortRef>();
    std::vector<PortReading> readings;
    readings.reserve(ports.size());
    for (const PortRef port : ports) readings.push_back({port, graph_.port(port).guid});
    return readings;
  }

  // Removes from `unasked_` the ports that one agent answers for.
  std::span<PortReading> take_next_agents_ports() {
    const NodeIndex node = unasked_.front().port.node;
    size_t count = 1;
    while (graph_.node(node).is_switch() && count < unasked_.size() && unasked_[count].port.node == node) ++count;
    return std::exchange(unasked_, unasked_.subspan(count)).first(count);
  }

  // Ports that are down are read last: they then delay no linked port, and a switch that timed out is not asked again.
  void start_agents() {
    while (readers_.size() < max_agents_at_once && !unasked_.empty()) {
      if (is_at_down_ports_) {
        read_down_ports(take_next_agents_ports());
      } else {
        read_linked_ports(take_next_agents_ports());
      }
    }
    if (!readers_.empty()) return;
    if (std::exchange(is_at_down_ports_, true)) return finish();
    sweep_.down_ports = blank_readings(options_.down_ports);
    unasked_ = sweep_.down_ports;
    start_agents();
  }

  [[nodiscard]] Endpoint agent_of(const PortReading& reading) const {
    return agent_endpoint(graph_, reading.port, engine_.port());
  }

  [[nodiscard]] std::optional<AgentTraits> traits_of(const PortReading& reading) const {
    // Ports of a file without GUIDs all have zero.
    const auto found = reading.guid != Guid{} ? known_.find(reading.guid) : known_.end();
    return found != known_.end() ? std::optional(found->second) : std::nullopt;
  }

  [[nodiscard]] std::optional<Failure> why_not_asked(PortRef port) const {
    const std::optional<Failure> obstacle = why_lid_is_unusable(graph_, lids_, port);
    return obstacle ? obstacle : why_partitions_bar(graph_, options_.partitions, port, engine_.port());
  }

  void read_linked_ports(std::span<PortReading> readings) {
    const PortReading& first = readings.front();
    if (std::optional<Failure> obstacle = why_not_asked(first.port)) {
      return sweep_.failures.push_back(*std::move(obstacle));
    }
    readers_.try_emplace(
        &first, engine_, agent_of(first), readings, options_.wanted, traits_of(first),
        [this, &first, began = engine_.loop().now()](const AgentReader::Outcome& outcome) {
          end_agent(first, began, outcome);
        },
        graph_.node(first.port.node).is_switch() ? NarrowErrors::if_needed : NarrowErrors::always);
  }

  void end_agent(const PortReading& first, TimePoint began, const AgentReader::Outcome& outcome) {
    Duration& took = sweep_.node_times[first.port.node];
    took = std::max(took, engine_.loop().now() - began);
    if (outcome.failure) {
      sweep_.failures.push_back(*outcome.failure);
      if (!outcome.failure->port) given_up_.insert(first.port.node);
      if (!graph_.node(first.port.node).is_switch()) sweep_.failures.back().port = first.port.port;
    }
    if (outcome.traits) known_[first.guid] = *outcome.traits;
    readers_.erase(&first);
    start_agents();
  }

  void read_down_ports(std::span<PortReading> readings) {
    const PortReading& first = readings.front();
    if (given_up_.contains(first.port.node) || why_not_asked(first.port)) return;
    // To cost one MAD a port, one attribute must have both the traffic counters and LinkDownedCounter. Without 64-bit
    // error counters that is PortCounters.
    AgentTraits traits = traits_of(first).value_or(AgentTraits{});
    if (!traits.capabilities.has(PmaCapabilities::extended_errors)) traits.capabilities.forget_extended();
    readers_.try_emplace(
        &first, engine_, agent_of(first), readings, standard_counters, traits,
        [this, &first](const AgentReader::Outcome& /*outcome*/) {
          readers_.erase(&first);
          start_agents();
        },
        NarrowErrors::if_needed);
  }

  void finish() {
    const auto is_blank = [](const PortReading& reading) { return reading.counters.known().empty(); };
    std::erase_if(sweep_.ports, is_blank);
    std::erase_if(sweep_.down_ports, is_blank);
    std::ranges::sort(sweep_.failures, {}, &Failure::at);
    sweep_.mads_sent = engine_.tally().sent - sent_before_;
    sweep_.elapsed = engine_.loop().now() - began_;
    const auto done = std::move(done_);
    done(std::move(sweep_));
  }

  Engine& engine_;
  const Graph& graph_;
  SweepOptions options_;
  std::function<void(CounterSweep)> done_;
  Timer start_;
  CounterSweep sweep_;
  TimePoint began_ = engine_.loop().now();
  uint64_t sent_before_ = 0;
  LidIndex lids_{graph_};
  KnownAgents own_known_;
  KnownAgents& known_ = options_.known_agents != nullptr ? *options_.known_agents : own_known_;
  std::span<PortReading> unasked_;  // the rest of the linked ports, and then of those that are down
  bool is_at_down_ports_ = false;
  std::unordered_set<NodeIndex> given_up_;
  std::unordered_map<const PortReading*, AgentReader> readers_;  // by their first reading
};

}  // namespace

std::unique_ptr<Task> start_sweeping(Engine& engine, const Graph& graph, const SweepOptions& options,
                                     std::function<void(CounterSweep)> done) {
  return std::make_unique<CounterSweeper>(engine, graph, options, std::move(done));
}

CounterSweep sweep_counters(Engine& engine, const Graph& graph, const SweepOptions& options) {
  return wait_for_task<CounterSweep>(engine.loop(),
                                     [&](auto done) { return start_sweeping(engine, graph, options, done); });
}

}  // namespace ibx
