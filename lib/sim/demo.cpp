#include "sim/demo.h"

#include "sim/builder.h"
#include "sim/demo_traffic.h"
#include "sim/vendor_agent.h"

namespace ibx::sim {
namespace {

constexpr LinkRate demo_rate{4, Speed::hdr};
constexpr unsigned demo_leaves = 4, demo_spines = 2, hosts_per_leaf = 6, uplinks_per_spine = 2;
constexpr unsigned first_uplink = 9;

std::string demo_host_name(unsigned host) {
  constexpr unsigned logins = 2, gpus = 18;
  if (host < logins) return fmt::format("login{:02} mlx5_0", host + 1);
  if (host < logins + gpus) return fmt::format("gpu{:02} mlx5_0", host - logins + 1);
  return fmt::format("storage{:02} mlx5_0", host - logins - gpus + 1);
}

PortRef demo_port(NodeIndex node, unsigned number) { return {node, static_cast<PortNumber>(number)}; }

void degrade(Graph& graph, PortRef end, LinkRate rate) {
  for (const PortRef port : {end, graph.port(end).peer.value_or(end)}) {
    const PortInfo capable = graph.port(port).info.value_or(PortInfo());
    set_port_rate(graph, port, rate);
    // The hardware can still do what it could.
    PortInfo& info = graph.port(port).info.value();
    for (const auto* field : {&PortInfo::width_supported, &PortInfo::width_enabled, &PortInfo::extended_speed_supported,
                              &PortInfo::extended_speed_enabled}) {
      info.set(*field, info.get(*field) | capable.get(*field));
    }
  }
}

// One lane has lost most of its light. No classic counter shows it.
void fade(VendorAgent::PortState& port) {
  port.rx_dbm[2] = -8.6;
  port.raw_ber = 4e-5;
  port.effective_ber = 2e-9;
  port.symbol_ber = 3e-11;
  port.down_reason = 2;
  port.advice_code = 15;
  port.advice = "The signal is poor";
}

}  // namespace

Graph demo_graph() {
  Builder builder;
  std::vector<NodeIndex> leaves;
  for (unsigned leaf = 0; leaf < demo_leaves; ++leaf) {
    leaves.push_back(builder.add_switch(fmt::format("leaf{}", leaf + 1), 12));
  }
  for (unsigned spine = 0; spine < demo_spines; ++spine) {
    const NodeIndex node = builder.add_switch(fmt::format("spine{}", spine + 1), 12);
    for (unsigned cable = 0; cable < demo_leaves * uplinks_per_spine; ++cable) {
      const unsigned uplink = first_uplink + spine * uplinks_per_spine + cable % uplinks_per_spine;
      builder.connect(demo_port(leaves[cable / uplinks_per_spine], uplink), demo_port(node, cable + 1), demo_rate);
    }
  }
  for (unsigned host = 0; host < demo_leaves * hosts_per_leaf; ++host) {
    builder.add_host(demo_host_name(host), demo_port(leaves[host / hosts_per_leaf], host % hosts_per_leaf + 1),
                     demo_rate);
  }
  degrade(builder.graph(), {leaves[1], 3}, {1, Speed::hdr});   // to gpu07
  degrade(builder.graph(), {leaves[2], 11}, {4, Speed::edr});  // to spine2
  return builder.take();
}

std::unique_ptr<Fabric> demo_fabric(EventLoop& loop) {
  auto fabric = std::make_unique<Fabric>(loop, demo_graph());
  fabric->hold_in_init({fabric->find("leaf4").value(), 10});  // to spine1
  fabric->silence(fabric->find("gpu14").value());
  fade(fabric->agent<VendorAgent>()->edit({fabric->find("leaf2").value(), 9}));  // to spine1
  add_demo_traffic(*fabric);
  return fabric;
}

}  // namespace ibx::sim
