#include "collect/counter_sweep.h"

#include <algorithm>

#include "collect/agent_reader.h"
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
    list_ports();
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

  void list_ports() {
    const std::vector<PortRef> ports = options_.ports(graph_);
    sweep_.linked_ports = ports.size();
    sweep_.ports.reserve(ports.size());
    for (const PortRef port : ports) sweep_.ports.push_back({port, graph_.port(port).guid});
  }

  void start_agents() {
    while (readers_.size() < max_agents_at_once && next_port_ < sweep_.ports.size()) {
      const size_t first = next_port_++;
      const PortRef at = sweep_.ports[first].port;
      while (graph_.node(at.node).is_switch() && next_port_ < sweep_.ports.size() &&
             sweep_.ports[next_port_].port.node == at.node) {
        ++next_port_;
      }
      if (std::optional<Failure> obstacle = why_lid_is_unusable(graph_, lids_, at)) {
        sweep_.failures.push_back(*std::move(obstacle));
      } else {
        start_agent(first, next_port_ - first);
      }
    }
    if (readers_.empty()) finish();
  }

  void start_agent(size_t first, size_t count) {
    const PortReading& reading = sweep_.ports[first];
    std::optional<AgentTraits> traits;
    if (KnownAgents* known = options_.known_agents) {
      if (const auto found = known->find(reading.guid); found != known->end()) traits = found->second;
    }
    Endpoint agent{graph_.node(reading.port.node).lid(reading.port.port)};
    // A virtual function may not send to a bare LID.
    if (const LocalPort& local = engine_.port(); !local.smi && !local.has_planes) {
      agent.gid = Gid{local.gid.prefix, reading.guid};
    }
    readers_.try_emplace(first, engine_, agent, std::span(sweep_.ports).subspan(first, count), options_.wanted, traits,
                         [this, first, began = engine_.loop().now()](const AgentReader::Outcome& outcome) {
                           end_agent(first, began, outcome);
                         });
  }

  void end_agent(size_t first, TimePoint began, const AgentReader::Outcome& outcome) {
    const PortReading& reading = sweep_.ports[first];
    Duration& took = sweep_.node_times[reading.port.node];
    took = std::max(took, engine_.loop().now() - began);
    if (outcome.failure) {
      sweep_.failures.push_back(*outcome.failure);
      if (!graph_.node(reading.port.node).is_switch()) sweep_.failures.back().port = reading.port.port;
    }
    if (outcome.traits && options_.known_agents != nullptr) (*options_.known_agents)[reading.guid] = *outcome.traits;
    readers_.erase(first);
    start_agents();
  }

  void finish() {
    std::erase_if(sweep_.ports, [](const PortReading& reading) { return reading.counters.known().empty(); });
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
  size_t next_port_ = 0;
  std::unordered_map<size_t, AgentReader> readers_;  // by the place of their first port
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
