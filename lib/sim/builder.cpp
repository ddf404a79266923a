#include "sim/builder.h"

namespace ibx::sim {

void set_port_rate(Graph& graph, PortRef port, LinkRate rate) {
  Node& node = graph.node(port.node);
  Port& own = node.ports[port.port];
  Port& capable = node.is_switch() ? node.ports[0] : own;
  if (!own.info) own.info.emplace();
  if (!capable.info) capable.info.emplace();
  store_rate(rate, *own.info, *capable.info);
  own.fdr10 = rate.speed == Speed::fdr10;
}

NodeIndex Builder::add(NodeType type, std::string_view name, PortNumber ports, std::optional<Guid> guid) {
  constexpr uint32_t mellanox = 0x02c9;
  const bool is_switch = type == NodeType::switch_node;
  const Guid own = guid.value_or(Guid{next_guid_});
  next_guid_ += 16;

  NodeInfo info;
  info.set(NodeInfo::type, type).set(NodeInfo::port_count, ports);
  info.set(NodeInfo::guid, own).set(NodeInfo::system_guid, own);
  info.set(NodeInfo::vendor_id, mellanox)
      .set(NodeInfo::device_id, is_switch ? device_id::quantum : device_id::connect_x6);
  const NodeIndex index = graph_.add(info);
  Node& node = graph_.node(index);
  node.description = NodeDescription::from(bytes_of(name));
  for (unsigned port = is_switch ? 0 : 1; port <= ports; ++port) {
    node.ports[port].guid = is_switch ? own : Guid{raw(own) + port};
  }

  if (index == 0 || (type == NodeType::adapter && !has_adapter_)) {
    graph_.set_origin({index, static_cast<PortNumber>(is_switch ? 0 : 1)});
  }
  has_adapter_ = has_adapter_ || type == NodeType::adapter;
  return index;
}

NodeIndex Builder::add_switch(std::string_view name, PortNumber ports, std::optional<Guid> guid) {
  return add(NodeType::switch_node, name, ports, guid);
}

NodeIndex Builder::add_adapter(std::string_view name, PortNumber ports, std::optional<Guid> guid) {
  return add(NodeType::adapter, name, ports, guid);
}

NodeIndex Builder::add_router(std::string_view name, PortNumber ports, std::optional<Guid> guid) {
  return add(NodeType::router, name, ports, guid);
}

void Builder::connect(PortRef a, PortRef b, LinkRate rate) {
  graph_.connect(a, b);
  set_port_rate(graph_, a, rate);
  set_port_rate(graph_, b, rate);
}

NodeIndex Builder::add_host(std::string_view name, PortRef to, LinkRate rate) {
  const NodeIndex host = add_adapter(name);
  connect({host, 1}, to, rate);
  return host;
}

}  // namespace ibx::sim
