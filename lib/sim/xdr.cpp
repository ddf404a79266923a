#include "sim/xdr.h"

#include <fmt/format.h>

namespace ibx::sim {
namespace {

constexpr unsigned xdr_planes = 4, xdr_leaves = 4, xdr_spines = 2, xdr_trunk_cables = 2;
constexpr unsigned xdr_rails = 2, xdr_hosts_per_leaf = 4;
constexpr PortNumber first_xdr_uplink = 73, ring_out = 145, ring_in = 146, router_port = 149;
constexpr LinkRate plane_rate{1, Speed::xdr}, ring_rate{2, Speed::edr};

using Chips = std::array<NodeIndex, xdr_planes>;

void put_in_chassis(Graph& graph, NodeIndex node, NodeIndex first_chip, uint16_t device) {
  graph.node(node).info.set(NodeInfo::system_guid, graph.node(first_chip).guid()).set(NodeInfo::device_id, device);
}

Chips add_q3400(Builder& builder, std::string_view name) {
  Chips chips{};
  for (unsigned plane = 0; plane < xdr_planes; ++plane) {
    chips[plane] = builder.add_switch(fmt::format("MF0;{}:Q3400_RA/U{}", name, plane + 1), router_port);
    put_in_chassis(builder.graph(), chips[plane], chips[0], device_id::quantum_3);
  }
  for (unsigned plane = 0; plane < xdr_planes; ++plane) {
    builder.connect({chips[plane], ring_out}, {chips[(plane + 1) % xdr_planes], ring_in}, ring_rate);
  }
  return chips;
}

void add_connect_x8(Builder& builder, std::string_view name, const Chips& leaf, unsigned port) {
  const NodeIndex adapter = builder.add_adapter(name, xdr_planes);
  Node& node = builder.graph().node(adapter);
  node.info.set(NodeInfo::device_id, device_id::connect_x8);
  for (PortNumber plane = 1; plane <= xdr_planes; ++plane) {
    node.ports[plane].guid = node.guid();
    builder.connect({adapter, plane}, {leaf[plane - 1], static_cast<PortNumber>(port)}, plane_rate);
  }
}

void add_xdr_cable(Builder& builder, const Chips& a, unsigned a_port, const Chips& b, unsigned b_port) {
  for (unsigned plane = 0; plane < xdr_planes; ++plane) {
    builder.connect({a[plane], static_cast<PortNumber>(a_port)}, {b[plane], static_cast<PortNumber>(b_port)},
                    plane_rate);
  }
}

}  // namespace

Graph xdr_graph() {
  Builder builder;
  std::vector<Chips> leaves;
  for (unsigned leaf = 0; leaf < xdr_leaves; ++leaf)
    leaves.push_back(add_q3400(builder, fmt::format("leaf{}", leaf + 1)));
  for (unsigned spine = 0; spine < xdr_spines; ++spine) {
    const Chips chips = add_q3400(builder, fmt::format("spine{}", spine + 1));
    for (unsigned cable = 0; cable < xdr_leaves * xdr_trunk_cables; ++cable) {
      const unsigned uplink = first_xdr_uplink + spine * xdr_trunk_cables + cable % xdr_trunk_cables;
      add_xdr_cable(builder, leaves[cable / xdr_trunk_cables], uplink, chips, cable + 1);
    }
  }
  for (unsigned host = 0; host < xdr_leaves / xdr_rails * xdr_hosts_per_leaf; ++host) {
    for (unsigned rail = 0; rail < xdr_rails; ++rail) {
      add_connect_x8(builder, fmt::format("gpu{:02} mlx5_{}", host + 1, rail),
                     leaves[host / xdr_hosts_per_leaf * xdr_rails + rail], host % xdr_hosts_per_leaf + 1);
    }
  }
  const NodeIndex router = builder.add_router("MF0;leaf1:Q3400_RA/U2/RT", 1);
  put_in_chassis(builder.graph(), router, leaves[0][0], device_id::quantum_router);
  builder.connect({router, 1}, {leaves[0][1], router_port}, plane_rate);
  return builder.take();
}

}  // namespace ibx::sim
