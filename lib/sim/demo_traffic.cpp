#include "sim/demo_traffic.h"

#include "sim/performance_agent.h"

namespace ibx::sim {
namespace {

constexpr Duration demo_uptime = std::chrono::hours(26);

// From 0 to 1, different for each port, and the same in every run.
double scatter(PortRef port) {
  constexpr uint64_t golden_ratio = 0x9e3779b97f4a7c15;
  const uint64_t mixed = (uint64_t{port.node} * 131 + port.port + 1) * golden_ratio;
  return static_cast<double>(mixed >> 48) / 0x10000;
}

// The share of its link that a port fills. A job runs on the first twelve GPU hosts, and writes to storage.
double usual_load(const Graph& graph, PortRef from, PortRef to) {
  const bool from_host = !graph.node(from.node).is_switch();
  const Node& end = graph.node(from_host ? from.node : to.node);
  const std::string_view name = end.description.text();
  if (end.is_switch()) return 0.2 + 0.35 * scatter(from);
  if (name.starts_with("storage")) return (from_host ? 0.03 : 0.2) * (1 + scatter(from));
  if (name.starts_with("gpu") && name < "gpu13") return 0.4 + 0.35 * scatter(from);
  return 0.002 * scatter(from);
}

void add_history(PerformanceAgent& agent, PortRef port, Counter counter, double per_second, Duration so_far) {
  agent.set(port, counter, static_cast<uint64_t>(per_second * to_seconds(so_far)));
  agent.set_rate(port, counter, per_second);
}

}  // namespace

void add_demo_traffic(Fabric& fabric) {
  PerformanceAgent& agent = *fabric.agent<PerformanceAgent>();
  const Graph& graph = fabric.graph();
  const PortRef congested{fabric.find("leaf4").value(), 3};
  const PortRef bad_cable{fabric.find("leaf1").value(), 10};

  for (const Link& link : graph.links()) {
    if (fabric.info(link.a).get(PortInfo::state) != PortState::active) continue;
    for (const auto& [from, to] : {std::pair(link.a, link.b), std::pair(link.b, link.a)}) {
      const double load = from == congested ? 0.98 : usual_load(graph, from, to);
      agent.set_traffic(from, load * graph.node(from.node).rate(from.port).data_bits_per_second() / 8, demo_uptime);
      // Any busy port waits now and then.
      add_history(agent, from, Counter::xmit_wait, from == congested ? 4.1e7 : 2e4 * load * load, demo_uptime);
    }
  }
  const Duration since_damage = std::chrono::minutes(7);
  add_history(agent, bad_cable, Counter::symbol_errors, 23, since_damage);
  add_history(agent, bad_cable, Counter::rcv_errors, 1.5, since_damage);
  add_history(agent, bad_cable, Counter::local_physical_errors, 1.5, since_damage);
}

}  // namespace ibx::sim
