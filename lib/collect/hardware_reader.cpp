#include "collect/hardware_reader.h"

#include <algorithm>

#include "collect/port_access.h"
#include "collect/register_reader.h"
#include "mad/key_ring.h"
#include "model/cables.h"
#include "model/counters.h"

namespace ibx {
namespace {

constexpr uint32_t nvidia_vendor_id = 0x02c9;

// Where NodeInfo names no vendor, the GUID does: it begins with the same number.
bool is_from_nvidia(const Node& node) {
  const uint32_t vendor = node.info.get(NodeInfo::vendor_id);
  return (vendor != 0 ? vendor : raw(node.guid()) >> 40) == nvidia_vendor_id;
}

class HardwareReader final : public Task {
 public:
  HardwareReader(Engine& engine, const Graph& graph, HardwareOptions options, std::function<void(Hardware)> done)
      : graph_(graph),
        options_(std::move(options)),
        done_(std::move(done)),
        hardware_{options_.parts},
        ports_(options_.only ? *options_.only : ports_with_counters(graph)),
        batch_(engine) {
    const Result<> ready = check_ready();
    if (!ready) {
      hardware_.failures.push_back(
          {.kind = Failure::Kind::not_run, .reason = ready.error().message, .step = Failure::Step::hardware});
    }
    batch_.run(
        ready ? graph.size() : 0, [this](size_t node) { ask(static_cast<NodeIndex>(node)); }, [this] { finish(); });
  }

 private:
  Result<> check_ready() {
    Engine& engine = batch_.engine();
    if (engine.port_lost()) return Failed(*engine.port_lost());
    IBX_TRY(engine.transport().refresh());
    const LocalPort& port = engine.port();
    if (!port.link_up()) return fail("the link of {} is down", to_string(port.name));
    if (port.active() && is_unicast(port.lid)) return {};
    return fail("no subnet manager has set up {}, and cables and sensors cannot be read without one: start an SM",
                to_string(port.name));
  }

  void ask(NodeIndex index) {
    const Node& node = graph_.node(index);
    const std::span own_ports(std::ranges::lower_bound(ports_, index, {}, &PortRef::node),
                              std::ranges::upper_bound(ports_, index, {}, &PortRef::node));
    // A node inside a switch has no hardware of its own, and refuses the class.
    if ((options_.only && own_ports.empty()) || cables_.is_inside_a_switch(index)) return;
    if (!is_from_nvidia(node)) {
      hardware_.nodes.push_back({.node = index, .unsupported = "it is not NVIDIA's"});
      return;
    }
    std::optional<nvidia::Agent> agent;
    if (node.is_switch()) agent = agent_at({index, 0});
    std::vector<RegisterReader::Asked> asked;
    for (const PortRef port : own_ports) {
      if (port.port != 0 && cables_.is_internal(port)) continue;
      // One port of an adapter is enough to ask about the node itself.
      if (!options_.parts.of_ports() && agent) break;
      const auto own = node.is_switch() ? agent : agent_at(port);
      if (!agent) agent = own;
      if (own && port.port != 0 && options_.parts.of_ports()) asked.push_back({port.port, *own});
    }
    if (!agent) return;
    readers_.try_emplace(index, batch_, node, index, options_, hardware_, [this, index] { readers_.erase(index); })
        .first->second.start(*agent, std::move(asked));
  }

  std::optional<nvidia::Agent> agent_at(PortRef end) {
    const Node& node = graph_.node(end.node);
    const LocalPort& local = batch_.engine().port();
    const Result<uint64_t> key = vs_key_of(graph_.port(end).guid, node.guid());
    std::optional<Failure> obstacle = why_lid_is_unusable(graph_, lids_, end);
    if (!obstacle) obstacle = why_partitions_bar(graph_, options_.partitions, end, local);
    if (!obstacle && !key) {
      obstacle = Failure::of_counters(Failure::Kind::no_key, graph_.end_port(end),
                                      "not asked, because its VS_Key is unknown: " + key.error().message);
    }
    if (obstacle) {
      obstacle->step = Failure::Step::hardware;
      hardware_.failures.push_back(*std::move(obstacle));
      return std::nullopt;
    }
    return nvidia::Agent{agent_endpoint(graph_, end, local), node.guid(), *key};
  }

  // What was given for the vendor class itself counts before OpenSM's folder.
  [[nodiscard]] Result<uint64_t> vs_key_of(Guid port, Guid node) const {
    if (const uint64_t given = options_.keys.of(port, node); given != 0) return given;
    KeyRing& keys = batch_.engine().keys();
    keys.keep_fresh(batch_.engine().loop().now());
    return IBX_TRY(keys.vs_key_of(port)).value_or(0);
  }

  void finish() {
    std::ranges::sort(hardware_.nodes, {}, &NodeHardware::node);
    std::ranges::sort(hardware_.ports, {}, &PortHardware::port);
    std::ranges::sort(hardware_.details, {}, &PortDetails::port);
    std::ranges::stable_sort(hardware_.failures, {}, &Failure::at);
    hardware_.time = wall_clock();
    const auto done = std::move(done_);
    done(std::move(hardware_));
  }

  const Graph& graph_;
  HardwareOptions options_;
  std::function<void(Hardware)> done_;
  Hardware hardware_;
  std::vector<PortRef> ports_;
  LidIndex lids_{graph_};
  Cables cables_{graph_};
  std::unordered_map<NodeIndex, RegisterReader> readers_;
  Batch batch_;
};

}  // namespace

std::unique_ptr<Task> start_reading_hardware(Engine& engine, const Graph& graph, HardwareOptions options,
                                             std::function<void(Hardware)> done) {
  return std::make_unique<HardwareReader>(engine, graph, std::move(options), std::move(done));
}

Hardware read_hardware(Engine& engine, const Graph& graph, const HardwareOptions& options) {
  return wait_for_task<Hardware>(engine.loop(),
                                 [&](auto done) { return start_reading_hardware(engine, graph, options, done); });
}

}  // namespace ibx
