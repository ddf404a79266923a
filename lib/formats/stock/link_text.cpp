#include "formats/stock/link_text.h"

#include <algorithm>
#include <bit>

#include "model/chassis.h"
#include "wire/field_text.h"

namespace ibx::link_text_parts {
namespace {

using MaskField = PortInfo::Field<uint8_t>;

std::string word_for(const MaskField& active, uint8_t code) {
  return field_text(active, PortInfo().set(active, code).bytes);
}

std::string lane_speed(Speed speed) {
  if (speed == Speed::unknown) return std::string(to_string(speed));
  if (speed == Speed::fdr10) return "10.0 Gbps (FDR10)";
  PortInfo info;
  store_rate({4, speed}, info, info);
  const MaskField& field = speed < Speed::fdr   ? PortInfo::speed_active
                           : speed < Speed::xdr ? PortInfo::extended_speed_active
                                                : PortInfo::extended_speed2_active;
  return field_text(field, info.bytes);
}

std::string hint(const MaskField& active, uint8_t best, const PortInfo& own) {
  return best == 0 || (best & own.get(active)) != 0 ? "" : "Could be " + word_for(active, best);
}

std::string width_hint(const PortInfo& own, const PortInfo& far) {
  constexpr std::array<uint8_t, 5> widest_first{8, 4, 2, 16, 1};
  const uint8_t common = own.get(PortInfo::width_supported) & far.get(PortInfo::width_supported);
  const auto* best = std::ranges::find_if(widest_first, [common](uint8_t code) { return (common & code) != 0; });
  return hint(PortInfo::width_active, best == widest_first.end() ? 0 : *best, own);
}

std::string speed_hint(const Graph& graph, PortRef here, PortRef there) {
  const Port& own = graph.port(here);
  const Port& far = graph.port(there);
  const auto best = [&](const MaskField& supported) {
    return std::bit_floor(static_cast<uint8_t>(own.info->get(supported) & far.info->get(supported)));
  };
  const auto has_extended_speeds = [&](PortRef end) {
    const uint32_t mask = graph.node(end.node).addressing_info(end.port).get(PortInfo::capability_mask);
    return (mask & port_capability::extended_speeds) != 0 &&
           graph.port(end).info->get(PortInfo::extended_speed_supported) != 0;
  };
  if (graph.node(here.node).rate(here.port).speed == Speed::xdr) return "";
  if (has_extended_speeds(here) && has_extended_speeds(there)) {
    const uint8_t second = best(PortInfo::extended_speed2_supported);
    return second != 0 ? hint(PortInfo::extended_speed2_active, second, *own.info)
                       : hint(PortInfo::extended_speed_active, best(PortInfo::extended_speed_supported), *own.info);
  }
  if (own.fdr10_supported && far.fdr10_supported) {
    return own.fdr10 ? "" : "Could be FDR10 (Found link at QDR but expected speed is FDR10)";
  }
  return hint(PortInfo::speed_active, best(PortInfo::speed_supported), *own.info);
}

}  // namespace

std::string numbers(const Node& node, PortNumber port) {
  return fmt::format("{:4}[{:>2}]", port, is_external_port(node, port) ? std::to_string(port) : "");
}

std::string state(const Node& node, PortNumber port) {
  const PortInfo& info = node.ports[port].info.value();
  // Zero is what a file leaves in a state that it does not have.
  const auto word = [&](const FieldInfo& field) {
    return field.read(info.bytes) == 0 ? "Unknown" : field_text(field, info.bytes);
  };
  const std::string states = fmt::format("{:>6}/{:>8}", word(PortInfo::state), word(PortInfo::physical_state));
  if (info.get(PortInfo::state) == PortState::down) return fmt::format("({:14}{})", "", states);
  const LinkRate rate = node.rate(port);
  return fmt::format("({:>3} {:>18} {})", rate.lanes == 0 ? "??" : field_text(PortInfo::width_active, info.bytes),
                     lane_speed(rate.speed), states);
}

std::string far_end(const Graph& graph, PortRef port, const NodeNameMap& names, bool with_guid) {
  const auto peer = graph.port(port).peer;
  if (!peer) return R"(           [  ] "" ( ))";
  const Node& far = graph.node(peer->node);
  const auto& own_info = graph.port(port).info;
  const auto& far_info = graph.port(*peer).info;
  const bool both_read = own_info && far_info;
  return fmt::format(R"({}{:6} {} "{}" ({} {}))", with_guid ? to_string(graph.port(*peer).guid) + " " : "",
                     raw(far.lid(peer->port)), numbers(far, peer->port), name_of(far, names),
                     both_read ? width_hint(*own_info, *far_info) : "",
                     both_read ? speed_hint(graph, port, *peer) : "");
}

}  // namespace ibx::link_text_parts
