#include "formats/stock/record_writer.h"

#include "base/text.h"
#include "model/chassis.h"

namespace ibx {

const NodeTypeWords& words_for(NodeType type) {
  static constexpr NodeTypeWords adapter{"Ca", "caguid", "H", "Ca", "CA", "Channel Adapter"};
  static constexpr NodeTypeWords switch_node{"Switch", "switchguid", "S", "Switch", "SW", "Switch"};
  static constexpr NodeTypeWords router{"Rt", "rtguid", "R", "Router", "RT", "Router"};
  if (type == NodeType::switch_node) return switch_node;
  return type == NodeType::router ? router : adapter;
}

std::string_view width_text(LinkRate rate) {
  static constexpr std::string_view by_lanes[] = {"", "1x", "2x", "", "4x", "", "", "", "8x", "", "", "", "12x"};
  return rate.lanes < std::size(by_lanes) && !by_lanes[rate.lanes].empty() ? by_lanes[rate.lanes] : "??";
}

std::vector<NodeIndex> in_print_order(const Graph& graph, NodeType type) {
  std::vector<NodeIndex> order;
  for (NodeIndex index = graph.size(); index-- > 0;) {
    if (graph.node(index).type() == type) order.push_back(index);
  }
  return order;
}

void RecordWriter::record(NodeIndex index, std::string_view mark, size_t chassis) const {
  const Node& node = graph_.node(index);
  identifiers(node, mark, chassis);
  heading(node, mark);
  for (size_t number = 1; number < node.ports.size(); ++number) {
    if (node.ports[number].peer) cable({index, static_cast<PortNumber>(number)}, mark);
  }
}

void RecordWriter::identifiers(const Node& node, std::string_view mark, size_t chassis) const {
  out_.print("\n{0}vendid={1:#x}\n{0}devid={2:#x}\n", mark, node.info.get(NodeInfo::vendor_id),
             node.info.get(NodeInfo::device_id));
  if (const Guid system = node.info.get(NodeInfo::system_guid); system != Guid{}) {
    out_.print("{}sysimgguid={:#x}", mark, raw(system));
    if (chassis != 0) out_.print("\t\t# Chassis {}", chassis);
    out_.write("\n");
  }
  out_.print("{}{}={:#x}", mark, words_for(node.type()).guid_key, raw(node.guid()));
  if (node.is_switch()) {
    out_.print("({:x}){}", raw(node.info.get(NodeInfo::port_guid)), style_.grouped ? "\t# " : "");
    if (const auto board = chassis != 0 ? director_board(node) : std::nullopt) {
      out_.print("{} {} {} Chip {}", board->model, board->is_spine ? "Spine" : "Line", board->slot, board->chip);
    }
  }
  out_.write("\n");
}

std::string RecordWriter::heading_comment(const Node& node) const {
  // The stock tool applies the name map everywhere but on an adapter's own line.
  if (!node.is_switch()) return fmt::format("\"{}\"", printable_ascii(node.description.text()));
  return fmt::format("\"{}\" {} port 0 lid {} lmc {}", name_of(node, names_),
                     node.switch_info.get(SwitchInfo::enhanced_port0) ? "enhanced" : "base", raw(node.lid(0)),
                     node.lmc(0));
}

void RecordWriter::heading(const Node& node, std::string_view mark) const {
  const auto& words = words_for(node.type());
  out_.print("{}{}\t{} \"{}-{:016x}\"\t\t# {}\n", mark, words.heading, node.port_count(), words.id_letter,
             raw(node.guid()), heading_comment(node));
}

void RecordWriter::external_number(PortRef end) const {
  if (style_.grouped && is_external_port(graph_.node(end.node), end.port)) out_.print("[ext {}]", end.port);
}

void RecordWriter::cable(PortRef end, std::string_view mark) const {
  const Node& node = graph_.node(end.node);
  const Port& port = node.ports[end.port];
  const PortRef far = port.peer.value();
  const Node& peer = graph_.node(far.node);
  const bool on_switch = node.is_switch();

  out_.print("{}[{}]", mark, end.port);
  external_number(end);
  if (!on_switch) out_.print("({:x}) ", raw(port.guid));
  out_.print("\t\"{}-{:016x}\"[{}]", words_for(peer.type()).id_letter, raw(peer.guid()), far.port);
  external_number(far);
  if (!peer.is_switch()) out_.print("{}({:x}) ", on_switch ? "" : " ", raw(graph_.port(far).guid));
  out_.write("\t\t# ");
  if (!on_switch) out_.print("lid {} lmc {} ", raw(node.lid(end.port)), node.lmc(end.port));
  const LinkRate rate = graph_.rate(end);
  out_.print("\"{}\" lid {} {}{}", name_of(peer, names_), raw(peer.lid(far.port)), width_text(rate),
             to_string(rate.speed));
  if (style_.full) {
    const PortInfo info = port.info.value_or(PortInfo());
    out_.print(" s={} w={} v={}", info.get(PortInfo::speed_active), info.get(PortInfo::width_active),
               info.get(PortInfo::vl_capacity));
  }
  out_.write("\n");
}

}  // namespace ibx
