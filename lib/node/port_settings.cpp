#include "node/port_settings.h"

#include <algorithm>
#include <array>

#include "collect/discovery.h"
#include "node/port_guard.h"
#include "wire/link_rate.h"

namespace ibx {
namespace {

struct RateCode {
  uint8_t bit;
  std::string_view meaning;
};

// Each from the best to the worst.
constexpr std::array<RateCode, 5> width_codes{{{8, "12x"}, {4, "8x"}, {2, "4x"}, {16, "2x"}, {1, "1x"}}};
constexpr std::array<RateCode, 3> speed_codes{{{4, "10.0 Gbps"}, {2, "5.0 Gbps"}, {1, "2.5 Gbps"}}};
constexpr std::array<RateCode, 4> extended_speed_codes{
    {{8, "106.25 Gbps"}, {4, "53.125 Gbps"}, {2, "25.78125 Gbps"}, {1, "14.0625 Gbps"}}};
constexpr std::array<RateCode, 1> xdr_speed_codes{{{1, "212.5 Gbps"}}};

struct RateAspect {
  std::string_view name;
  const PortInfo::Field<uint8_t>&supported, &enabled, &active;
  std::span<const RateCode> codes;
};

// A field of all ones enables whatever is supported, and the highest code but one of extended speeds enables none.
unsigned enabled_codes(const PortInfo& info, const RateAspect& aspect) {
  constexpr unsigned no_extended_speeds = 30;
  const unsigned enabled = info.get(aspect.enabled);
  if (&aspect.enabled == &PortInfo::extended_speed_enabled && enabled == no_extended_speeds) return 0;
  return enabled == (1U << aspect.enabled.width) - 1 ? info.get(aspect.supported) : enabled;
}

bool has_fdr10(const QueriedPort& port, const MlnxExtendedPortInfo::Field<uint8_t>& field) {
  return port.vendor && (port.vendor->get(field) & MlnxExtendedPortInfo::fdr10) != 0;
}

Result<SmpAddress> one_hop_on(SmpAddress address, PortNumber port, Lid own_lid) {
  const std::optional<Route> route = address.route.value_or(Route()).then(port);
  if (!route) return fail("the peer is more than {} hops away", Route::max_hops);
  return address.lid == Lid{} ? SmpAddress::directed(*route) : SmpAddress::combined(own_lid, address.lid, *route);
}

bool is_local_adapter(const Engine& engine, const QueriedPort& port) {
  const bool is_at_origin = port.address.lid == Lid{} && port.address.route.value_or(Route()).hops() == 0;
  return is_at_origin || port.node.get(NodeInfo::guid) == engine.port().node_guid;
}

template <typename Attribute>
Result<Attribute> write_attribute(Engine& engine, const QueriedPort& port, uint32_t modifier, const Attribute& wanted) {
  const auto reply = engine.call(smp_set(port.address, Attribute::id, modifier, wanted.bytes));
  if (reply) return smp_data<Attribute>(*reply);
  std::string_view cause;
  if (reply.error().kind == MadFailure::Kind::timeout) {
    cause = "; the change may have been made and have cut the route, or the node may want an M_Key (-y)";
  } else if (reply.error().kind == MadFailure::Kind::status) {
    const bool lacks_lids = !is_unicast(port.info.get(PortInfo::lid)) || !is_unicast(port.info.get(PortInfo::sm_lid));
    cause = lacks_lids && (!port.on_switch() || port.number == 0)
                ? "; a port that no SM has set up may refuse any change unless 'lid' and 'smlid' are given too"
                : "; the port may not support a value, or not go to that state from its present one";
  }
  return fail("Set of {} of port {} at {}: {}{}", Attribute::attribute_name, port.number, to_string(port.address),
              describe(reply.error()), cause);
}

}  // namespace

Result<QueriedPort> read_port(Engine& engine, const SmpAddress& address, std::optional<PortNumber> number,
                              bool ask_vendor) {
  SmpReader reader(engine, address);
  QueriedPort port{.address = address, .node = IBX_TRY(reader.node_with_port(number.value_or(0)))};
  port.number = number.value_or(port.node.get(NodeInfo::local_port));
  port.info = IBX_TRY(reader.read<PortInfo>(port.number));
  const PortInfo capable = port.on_switch() ? IBX_TRY(reader.capabilities(port.node, port.number)) : port.info;
  const uint32_t mask = capable.get(PortInfo::capability_mask);
  port.has_extended_speeds = (mask & port_capability::extended_speeds) != 0;
  port.has_xdr_speeds = (mask & port_capability::has_mask2) != 0 &&
                        (capable.get(PortInfo::capability_mask2) & port_capability::mask2_extended_speeds2) != 0;
  if (ask_vendor && may_support_fdr10(port.node)) port.vendor = IBX_TRY(reader.read<MlnxExtendedPortInfo>(port.number));
  return port;
}

Result<QueriedPort> read_peer(Engine& engine, const QueriedPort& port, bool ask_vendor) {
  const Lid own_lid = engine.port().lid;
  const SmpAddress address = IBX_TRY(one_hop_on(port.address, port.number, own_lid));
  Result<QueriedPort> peer = read_port(engine, address, std::nullopt, ask_vendor);
  if (peer || address.lid == Lid{}) return peer;
  // Not every switch passes on an SMP that came to it by LID.
  const Graph graph = discover(engine, {.ask_for_fdr10 = false}).graph;
  const std::optional<NodeIndex> node = graph.find(port.node.get(NodeInfo::guid));
  if (!node) return peer;
  const SmpAddress directed = IBX_TRY(one_hop_on(SmpAddress::directed(graph.node(*node).route), port.number, own_lid));
  return read_port(engine, directed, std::nullopt, ask_vendor);
}

std::vector<std::string> shortfalls_of_link(const QueriedPort& port, const QueriedPort& peer) {
  std::vector<std::string> shortfalls;
  const auto compare = [&](const RateAspect& aspect) {
    const unsigned both = enabled_codes(port.info, aspect) & enabled_codes(peer.info, aspect);
    const auto best = std::ranges::find_if(aspect.codes, [both](RateCode code) { return (both & code.bit) != 0; });
    if (best == aspect.codes.end() || best->bit == port.info.get(aspect.active)) return;
    shortfalls.push_back(fmt::format("Peer ports operating at active {} {} rather than {} ({})", aspect.name,
                                     port.info.get(aspect.active), best->bit, best->meaning));
  };
  compare({"width", PortInfo::width_supported, PortInfo::width_enabled, PortInfo::width_active, width_codes});
  // While a faster kind of speed is active, the fields of the slower kinds mean nothing.
  if (port.has_xdr_speeds && port.info.get(PortInfo::extended_speed2_active) != 0) return shortfalls;
  if (port.has_xdr_speeds && peer.has_xdr_speeds) {
    compare({"extended speed 2", PortInfo::extended_speed2_supported, PortInfo::extended_speed2_enabled,
             PortInfo::extended_speed2_active, xdr_speed_codes});
  }
  if (port.has_extended_speeds && peer.has_extended_speeds) {
    compare({"extended speed", PortInfo::extended_speed_supported, PortInfo::extended_speed_enabled,
             PortInfo::extended_speed_active, extended_speed_codes});
  }
  if (port.has_extended_speeds && port.info.get(PortInfo::extended_speed_active) != 0) return shortfalls;
  compare({"speed", PortInfo::speed_supported, PortInfo::speed_enabled, PortInfo::speed_active, speed_codes});
  if (has_fdr10(port, MlnxExtendedPortInfo::speed_enabled) && has_fdr10(peer, MlnxExtendedPortInfo::speed_enabled) &&
      !has_fdr10(port, MlnxExtendedPortInfo::speed_active)) {
    shortfalls.push_back(fmt::format("Peer ports operating at active speed {} rather than FDR10",
                                     port.info.get(PortInfo::speed_active)));
  }
  return shortfalls;
}

Result<> check_safe_to_set(Engine& engine, const QueriedPort& port, const PortSettings& wanted,
                           const NodeNameMap& names) {
  const bool drops_link = wanted.physical_state != PhysicalState::no_change || wanted.state == PortState::down;
  if (!drops_link) return {};
  const PortNumber number = port.number == 0 && !port.on_switch() ? port.node.get(NodeInfo::local_port) : port.number;
  if (!is_local_adapter(engine, port) && carries_route(engine, port.address, port.node, number)) {
    return refusal_to_cut(engine, port.address, port.node, number);
  }
  if (number == 0 || port.info.get(PortInfo::physical_state) != PhysicalState::link_up) return {};
  return check_cuts_nobody_off(engine, port.node.get(NodeInfo::guid), number, names);
}

Result<PortInfo> write_port_info(Engine& engine, const QueriedPort& port, const PortSettings& wanted) {
  PortInfo info = port.info;
  info.set(PortInfo::state, wanted.state)
      .set(PortInfo::physical_state, wanted.physical_state)
      .set(PortInfo::client_reregister, false);
  // In these, zero means no change.
  for (const auto* field : {&PortInfo::width_enabled, &PortInfo::speed_enabled, &PortInfo::extended_speed_enabled,
                            &PortInfo::extended_speed2_enabled}) {
    info.set(*field, 0);
  }
  for (const auto& [field, value] : wanted.values) write_bits(info.bytes, field->offset, field->width, value);
  return write_attribute(engine, port, port.number | (port.has_extended_speeds ? knows_extended_speeds : 0), info);
}

Result<MlnxExtendedPortInfo> write_fdr10(Engine& engine, const QueriedPort& port, bool enabled) {
  MlnxExtendedPortInfo vendor = port.vendor.value_or(MlnxExtendedPortInfo());
  vendor.set(MlnxExtendedPortInfo::state_change_enable, MlnxExtendedPortInfo::fdr10)
      .set(MlnxExtendedPortInfo::speed_enabled, enabled ? MlnxExtendedPortInfo::fdr10 : 0);
  return write_attribute(engine, port, port.number, vendor);
}

}  // namespace ibx
