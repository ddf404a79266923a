#include "formats/stock/topology_writer.h"

#include <algorithm>
#include <array>

#include "model/chassis.h"

namespace ibx {
namespace {

void write_file_header(Output& out, const Graph& graph, const TopologyFileOptions& options) {
  std::tm local{};
  std::array<char, 64> date{};
  localtime_r(&options.generated, &local);
  const size_t length = std::strftime(date.data(), date.size(), "%a %b %e %H:%M:%S %Y", &local);
  out.print("#\n# Topology file: generated on {}\n#\n", std::string_view(date.data(), length));
  if (options.cost) {
    out.print("# Reported max hops discovered: {}\n# Total MADs used: {}\n", options.cost->max_hops,
              options.cost->mads);
  }
  const Node& origin = graph.node(graph.origin().node);
  out.print("# Initiated from node {:016x} port {:016x}\n", raw(origin.guid()),
            raw(origin.info.get(NodeInfo::port_guid)));
}

void write_chassis(Output& out, const Graph& graph, const RecordWriter& writer, const Chassis& chassis, size_t number) {
  using SlotAndNode = std::pair<unsigned, NodeIndex>;
  std::vector<SlotAndNode> spines, lines, switches, others;
  for (const NodeIndex index : chassis.members) {
    if (const auto board = director_board(graph.node(index))) {
      (board->is_spine ? spines : lines).emplace_back(board->slot, index);
    } else {
      (graph.node(index).is_switch() ? switches : others).emplace_back(0, index);
    }
  }
  const auto section = [&](std::string_view title, std::vector<SlotAndNode>& members) {
    out.print("\n# {}", title);
    std::ranges::sort(members);
    for (const auto& member : members) writer.record(member.second, {}, number);
  };
  out.print("\nChassis {} (guid {:#x})\n", number, raw(chassis.guid));
  section("Spine Nodes", spines);
  section("Line Nodes", lines);
  section("Chassis Switches", switches);
  section("Chassis CAs", others);
}

void write_port_columns(Output& out, const Node& node, PortNumber port) {
  out.print("{} {:5} {:2} 0x{:016x}", words_for(node.type()).ports_report, raw(node.lid(port)), port,
            raw(node.ports[port].guid));
}

}  // namespace

void write_topology_file(Output& out, const Graph& graph, const NodeNameMap& names,
                         const TopologyFileOptions& options) {
  write_file_header(out, graph, options);
  const RecordWriter writer(out, graph, names, options.style);
  std::vector<bool> written(graph.size());
  if (options.style.grouped) {
    size_t number = 0;
    for (const Chassis& chassis : find_chassis(graph)) {
      write_chassis(out, graph, writer, chassis, ++number);
      for (const NodeIndex index : chassis.members) written[index] = true;
    }
    out.write("\nNon-Chassis Nodes\n");
  }
  for (const NodeType type : {NodeType::switch_node, NodeType::adapter, NodeType::router}) {
    for (const NodeIndex index : in_print_order(graph, type)) {
      if (!written[index]) writer.record(index);
    }
  }
}

void write_node_list(Output& out, const Graph& graph, const NodeNameMap& names, NodeType type) {
  for (const NodeIndex index : in_print_order(graph, type)) {
    const Node& node = graph.node(index);
    out.print("{}\t : 0x{:016x} ports {} devid {:#x} vendid {:#x} \"{}\"\n", words_for(type).list, raw(node.guid()),
              node.port_count(), node.info.get(NodeInfo::device_id), node.info.get(NodeInfo::vendor_id),
              name_of(node, names));
  }
}

void write_node_headings(Output& out, const Graph& graph, const NodeNameMap& names, NodeType type) {
  const RecordWriter writer(out, graph, names, {});
  for (const NodeIndex index : in_print_order(graph, type)) {
    const Node& node = graph.node(index);
    out.print("{}\t: {} ports {} {}\n", words_for(type).heading, to_string(node.guid()), node.port_count(),
              writer.heading_comment(node));
  }
}

void write_ports_report(Output& out, const Graph& graph, const NodeNameMap& names) {
  for (NodeIndex index = graph.size(); index-- > 0;) {
    const Node& node = graph.node(index);
    const std::string name = name_of(node, names);
    for (PortNumber number = node.port_count(); number > 0; --number) {
      if (!is_known(node.ports[number])) continue;
      const LinkRate rate = graph.rate({index, number});
      write_port_columns(out, node, number);
      out.print(" {} {}", width_text(rate), to_string(rate.speed));
      if (const auto far = node.ports[number].peer) {
        out.write(" - ");
        write_port_columns(out, graph.node(far->node), far->port);
        out.print(" ( '{}' - '{}' )\n", name, name_of(graph.node(far->node), names));
      } else {
        out.print("{:36}'{}'\n", "", name);
      }
    }
  }
}

}  // namespace ibx
