#include "sim/management_agent.h"

#include "sim/agent.h"
#include "sim/tables.h"

namespace ibx::sim {
namespace {

using Got = Result<SmpData, uint16_t>;
constexpr tl::unexpected<uint16_t> no_such_attribute(mad_status::bad_attribute), no_such_value(mad_status::bad_value);

// Away from a switch, port 0 means the one by which the request came.
std::optional<PortRef> port_asked_about(const Subnet& subnet, PortRef at, uint32_t modifier) {
  const Node& node = subnet.graph().node(at.node);
  const uint32_t number = modifier & 0x7fffffff;  // the top bit only says that the asker knows extended speeds
  if (number > node.port_count()) return std::nullopt;
  return number == 0 && !node.is_switch() ? at : PortRef{at.node, static_cast<PortNumber>(number)};
}

PortInfoExtended error_correction_of(const Subnet& subnet, PortRef port) {
  constexpr uint16_t reed_solomon = 2, none_or_reed_solomon = 0x5, only_reed_solomon = 0x4;
  const bool corrects = subnet.link_peer(port) && subnet.graph().node(port.node).rate(port.port).speed >= Speed::edr;
  return PortInfoExtended()
      .set(PortInfoExtended::capability_mask, PortInfoExtended::has_fec_modes)
      .set(PortInfoExtended::fec_active, corrects ? reed_solomon : 0)
      .set(PortInfoExtended::edr_fec_supported, none_or_reed_solomon)
      .set(PortInfoExtended::edr_fec_enabled, none_or_reed_solomon)
      .set(PortInfoExtended::hdr_fec_supported, only_reed_solomon)
      .set(PortInfoExtended::hdr_fec_enabled, only_reed_solomon);
}

Got get_port_attribute(const Subnet& subnet, PortRef at, uint16_t attribute, uint32_t modifier) {
  const auto port = port_asked_about(subnet, at, modifier);
  if (!port) return no_such_value;
  if (attribute == PortInfoExtended::id) return data_of(error_correction_of(subnet, *port));
  if (attribute == MlnxExtendedPortInfo::id) {
    const uint8_t speed = subnet.graph().port(*port).fdr10 ? MlnxExtendedPortInfo::fdr10 : 0;
    return data_of(MlnxExtendedPortInfo()
                       .set(MlnxExtendedPortInfo::speed_supported, speed)
                       .set(MlnxExtendedPortInfo::speed_enabled, speed)
                       .set(MlnxExtendedPortInfo::speed_active, subnet.link_peer(*port) ? speed : 0));
  }
  PortInfo info = subnet.info(*port);
  if (subnet.end_port(*port) == *port) info.set(PortInfo::m_key, subnet.m_key(*port));
  return info.set(PortInfo::local_port, at.port).bytes;
}

Got get_forwarding_block(const Subnet& subnet, NodeIndex node, uint32_t number) {
  if (number > raw(last_unicast_lid) / LinearForwardingBlock::entries) return no_such_value;
  LinearForwardingBlock block;
  for (unsigned entry = 0; entry < LinearForwardingBlock::entries; ++entry) {
    const auto lid = static_cast<Lid>(number * LinearForwardingBlock::entries + entry);
    block.bytes[entry] = subnet.routing().exit_for(node, lid);
  }
  return block.bytes;
}

Got get_multicast_block(const Subnet& subnet, NodeIndex node, uint32_t modifier) {
  using Masks = MulticastForwardingBlock;
  const MulticastTable::Place place{static_cast<uint16_t>(modifier & 0x1ff), static_cast<uint8_t>(modifier >> 28)};
  const Node& asked = subnet.graph().node(node);
  if (place.block * Masks::entries >= asked.switch_info.get(SwitchInfo::multicast_capacity) ||
      place.position > asked.port_count() / Masks::ports_per_mask) {
    return no_such_value;
  }
  return subnet.routing().multicast_block(node, place).bytes;
}

Got get_sm_info(const Subnet& subnet, PortRef port) {
  const auto found = subnet.subnet_managers().find(port);
  if (found == subnet.subnet_managers().end()) return no_such_attribute;
  const auto heartbeat = static_cast<uint32_t>(to_milliseconds(subnet.loop().now().time_since_epoch()) / 1000);
  return data_of(SmInfo(found->second).set(SmInfo::activity, heartbeat));
}

// The states that a Set may ask for (IBA 14.2.5.6). One that writes back what it read is refused, as by hardware.
bool may_change_states(const PortInfo& now, const PortInfo& wanted) {
  const PortState from = now.get(PortInfo::state), to = wanted.get(PortInfo::state);
  return wanted.get(PortInfo::physical_state) <= PhysicalState::disabled &&
         (to <= PortState::down || (to == PortState::armed && from == PortState::init) ||
          (to == PortState::active && from == PortState::armed));
}

void set_end_port_info(Subnet& subnet, PortRef port, const PortInfo& wanted) {
  PortInfo& info = subnet.edit_info(port);
  const bool moves =
      info.get(PortInfo::lid) != wanted.get(PortInfo::lid) || info.get(PortInfo::lmc) != wanted.get(PortInfo::lmc);
  for (const FieldInfo* field : std::initializer_list<const FieldInfo*>{
           &PortInfo::gid_prefix, &PortInfo::sm_lid, &PortInfo::sm_sl, &PortInfo::lmc, &PortInfo::m_key_lease,
           &PortInfo::m_key_violations, &PortInfo::subnet_timeout}) {
    write_bits(info.bytes, field->offset, field->width, field->read(wanted.bytes));
  }
  subnet.set_m_key(port, wanted.get(PortInfo::m_key), wanted.get(PortInfo::m_key_protection));
  if (moves) subnet.set_lid(port, wanted.get(PortInfo::lid));
}

void set_link_settings(PortInfo& info, const PortInfo& wanted) {
  for (const auto* field : {&PortInfo::neighbor_mtu, &PortInfo::vl_high_limit, &PortInfo::head_of_queue_life}) {
    info.set(*field, wanted.get(*field));
  }
  for (const auto* field : {&PortInfo::enforce_inbound, &PortInfo::enforce_outbound}) {
    info.set(*field, wanted.get(*field));
  }
  // In these, zero means no change.
  for (const auto* field : {&PortInfo::width_enabled, &PortInfo::speed_enabled, &PortInfo::extended_speed_enabled,
                            &PortInfo::extended_speed2_enabled, &PortInfo::operational_vls}) {
    if (wanted.get(*field) != 0) info.set(*field, wanted.get(*field));
  }
}

uint16_t set_port_info(Subnet& subnet, PortRef port, const PortInfo& wanted) {
  const PortState state = wanted.get(PortInfo::state);
  const PhysicalState physical = wanted.get(PortInfo::physical_state);
  const bool drops_link = physical != PhysicalState::no_change || state == PortState::down;
  if (!may_change_states(subnet.info(port), wanted) || (drops_link && port.port == 0)) return mad_status::bad_value;

  if (subnet.end_port(port) == port) set_end_port_info(subnet, port, wanted);
  set_link_settings(subnet.edit_info(port), wanted);
  if (physical != PhysicalState::no_change) {
    subnet.set_physical_state(port, physical);
  } else if (state == PortState::down) {
    if (subnet.link_peer(port)) subnet.set_physical_state(port, PhysicalState::polling);
  } else if (state != PortState::no_change) {
    subnet.set_state(port, state);
  }
  return 0;
}

void count_violation(PortInfo& info) {
  const uint16_t count = info.get(PortInfo::m_key_violations);
  if (count < 0xffff) info.set(PortInfo::m_key_violations, count + 1);
}

}  // namespace

Got get_attribute(const Subnet& subnet, PortRef at, uint16_t attribute, uint32_t modifier) {
  const Node& node = subnet.graph().node(at.node);
  switch (attribute) {
    case NodeDescription::id:
      return node.description.bytes;
    case NodeInfo::id:
      return data_of(NodeInfo(node.info)
                         .set(NodeInfo::local_port, at.port)
                         .set(NodeInfo::port_guid, subnet.graph().port(at).guid));
    case SwitchInfo::id:
      if (!node.is_switch()) return no_such_attribute;
      return data_of(SwitchInfo(node.switch_info).set(SwitchInfo::linear_top, subnet.highest_lid()));
    case PortInfo::id:
    case PortInfoExtended::id:
    case MlnxExtendedPortInfo::id:
      return get_port_attribute(subnet, at, attribute, modifier);
    case LinearForwardingBlock::id:
      return node.is_switch() ? get_forwarding_block(subnet, at.node, modifier) : no_such_attribute;
    case MulticastForwardingBlock::id:
      return node.is_switch() ? get_multicast_block(subnet, at.node, modifier) : no_such_attribute;
    case AdaptiveRoutingInfo::id:
      if (!subnet.routes_adaptively(at.node)) return no_such_attribute;
      return data_of(AdaptiveRoutingInfo().set(AdaptiveRoutingInfo::enabled, true));
    case SmInfo::id:
      return get_sm_info(subnet, subnet.end_port(at));
    default:
      return read_block(subnet, IBX_TRY(locate_block(subnet, at, attribute, modifier)));
  }
}

uint16_t set_attribute(Subnet& subnet, PortRef at, uint16_t attribute, uint32_t modifier, Bytes data) {
  if (attribute == PortInfo::id) {
    const auto port = port_asked_about(subnet, at, modifier);
    return port ? set_port_info(subnet, *port, PortInfo::from(data)) : mad_status::bad_value;
  }
  const auto place = locate_block(subnet, at, attribute, modifier);
  if (!place) return place.error();
  SmpData& block = subnet.written_blocks()[*place];
  std::copy_n(data.begin(), std::min(data.size(), block.size()), block.begin());
  return 0;
}

std::vector<uint16_t> pkeys_of(const Subnet& subnet, PortRef port) {
  std::vector<uint16_t> pkeys(pkey_capacity(subnet, port));
  PKeyBlock block;
  for (unsigned index = 0; index < pkeys.size(); ++index) {
    const unsigned entry = index % PKeyBlock::entries;
    if (entry == 0) block = PKeyBlock::from(read_block(subnet, {port, PKeyBlock::id, index / PKeyBlock::entries}));
    pkeys[index] = block.at(entry);
  }
  return pkeys;
}

void set_pkeys(Subnet& subnet, PortRef port, std::span<const uint16_t> pkeys) {
  for (unsigned first = 0; first < pkey_capacity(subnet, port); first += PKeyBlock::entries) {
    PKeyBlock block;
    for (unsigned entry = 0; entry < PKeyBlock::entries && first + entry < pkeys.size(); ++entry) {
      block.put(entry, pkeys[first + entry]);
    }
    subnet.written_blocks()[{port, PKeyBlock::id, first / PKeyBlock::entries}] = block.bytes;
  }
}

std::optional<Mad> answer_smp(Subnet& subnet, PortRef at, const Mad& request) {
  const Method method = request.get(Mad::method);
  if (request.get(Mad::class_version) != 1) return response_to(request, mad_status::bad_version);
  if (method != Method::get && method != Method::set) return response_to(request, mad_status::bad_method);

  const uint64_t key = subnet.m_key(at);
  const bool authorised = key == 0 || key == request.get(Mad::m_key);
  const uint8_t protection = subnet.info(subnet.end_port(at)).get(PortInfo::m_key_protection);
  if (!authorised && (method == Method::set || protection >= 2)) {
    count_violation(subnet.edit_info(subnet.end_port(at)));
    return std::nullopt;
  }

  const uint16_t attribute = request.get(Mad::attribute);
  const uint32_t modifier = request.get(Mad::modifier);
  if (method == Method::set) {
    const uint16_t status = set_attribute(subnet, at, attribute, modifier, request.get_bytes(Mad::smp_data));
    if (status != 0) return response_to(request, status);
  }
  Got data = get_attribute(subnet, at, attribute, modifier);
  if (!data) return response_to(request, data.error());
  if (attribute == PortInfo::id && !authorised && protection == 1) {
    data = PortInfo::from(*data).set(PortInfo::m_key, 0).bytes;
  }
  return response_to(request).set_bytes(Mad::smp_data, *data);
}

}  // namespace ibx::sim
