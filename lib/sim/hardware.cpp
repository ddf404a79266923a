#include "sim/hardware.h"

#include "sim/builder.h"

namespace ibx::sim {
namespace {

constexpr uint8_t mtu_4096 = 5;
constexpr uint8_t vls_0_to_7 = 4;
// Traps, SL mapping and a system image GUID.
constexpr uint32_t common_capabilities = 0x848;

// Built once, since a large fabric has hundreds of thousands of ports.
const PortInfo& common_port_info() {
  static const PortInfo info = PortInfo()
                                   .set(PortInfo::link_down_default, PhysicalState::polling)
                                   .set(PortInfo::neighbor_mtu, mtu_4096)
                                   .set(PortInfo::mtu_capacity, mtu_4096)
                                   .set(PortInfo::vl_arbitration_high_capacity, 8)
                                   .set(PortInfo::vl_arbitration_low_capacity, 8)
                                   .set(PortInfo::physical_error_threshold, 8)
                                   .set(PortInfo::overrun_threshold, 8);
  return info;
}

void power_on_node(Node& node) {
  node.info.set(NodeInfo::base_version, 1).set(NodeInfo::class_version, 1);
  if (node.info.get(NodeInfo::partition_capacity) == 0) {
    node.info.set(NodeInfo::partition_capacity, node.is_switch() ? 8 : 128);
  }
  // Only some devices are asked about FDR10.
  const bool has_fdr10 = std::any_of(node.ports.begin(), node.ports.end(), [](const Port& port) { return port.fdr10; });
  if (has_fdr10 && node.info.get(NodeInfo::device_id) == 0) {
    constexpr uint16_t switch_x = 0xc738, connect_x3 = 0x1003;
    node.info.set(NodeInfo::device_id, node.is_switch() ? switch_x : connect_x3);
  }
  if (!node.is_switch()) return;
  node.switch_info.set(SwitchInfo::linear_capacity, raw(last_unicast_lid) + 1)
      .set(SwitchInfo::multicast_capacity, 1024)
      .set(SwitchInfo::lifetime, 18)
      .set(SwitchInfo::partition_capacity, 32)
      .set(SwitchInfo::can_enforce_inbound, true)
      .set(SwitchInfo::can_enforce_outbound, true);
}

void power_on_port(PortInfo& info, bool up) {
  // The common PortInfo has only fields that a file or a builder leaves at zero, so it can be ORed in.
  if (info.get(PortInfo::mtu_capacity) == 0) {
    for (size_t i = 0; i < PortInfo::size; ++i) info.bytes[i] |= common_port_info().bytes[i];
  }
  if (info.get(PortInfo::vl_capacity) == 0) info.set(PortInfo::vl_capacity, vls_0_to_7);
  info.set(PortInfo::operational_vls, info.get(PortInfo::vl_capacity))
      .set(PortInfo::state, up ? PortState::init : PortState::down)
      .set(PortInfo::physical_state, up ? PhysicalState::link_up : PhysicalState::polling);
}

void power_on_end_port(PortInfo& info, bool is_switch) {
  info.set(PortInfo::capability_mask,
           info.get(PortInfo::capability_mask) | common_capabilities | port_capability::has_mask2)
      .set(PortInfo::capability_mask2, info.get(PortInfo::capability_mask2) | port_capability::mask2_port_info_extended)
      .set(PortInfo::gid_prefix, default_subnet_prefix)
      .set(PortInfo::guid_capacity, is_switch ? 1 : 8)
      .set(PortInfo::response_time, 16);
}

}  // namespace

void power_on(Graph& graph, NodeIndex index) {
  Node& node = graph.node(index);
  const bool is_switch = node.is_switch();
  power_on_node(node);
  for (unsigned number = is_switch ? 0 : 1; number < node.ports.size(); ++number) {
    Port& port = node.ports[number];
    if (port.guid == Guid{}) port.guid = is_switch && number > 0 ? node.ports[0].guid : Guid{raw(node.guid()) + number};
    if (!port.info || port.info->get(PortInfo::width_active) == 0) {
      set_port_rate(graph, {index, static_cast<PortNumber>(number)}, {4, Speed::sdr});
    }
    power_on_port(*port.info, number == 0 || port.peer);
    if (!is_switch || number == 0) power_on_end_port(*port.info, is_switch);
  }
}

}  // namespace ibx::sim
