#include "formats/importers/graph_assembler.h"

#include "base/text.h"

namespace ibx {

Result<NodeIndex> add_within_limits(Graph& graph, const NodeInfo& info) {
  if (!graph.has_room_for(info.get(NodeInfo::port_count))) {
    return fail("too large: the limits are {} nodes and {} ports", max_nodes, max_ports);
  }
  return graph.add(info);
}

void store_active_rate(Node& node, PortNumber number, LinkRate rate) {
  PortInfo& info = node.ports[number].info.value();
  store_rate(rate, info, node.ports[node.is_switch() ? 0 : number].info.value());
  node.ports[number].fdr10 = rate.speed == Speed::fdr10;
  for (const auto* field :
       {&PortInfo::width_supported, &PortInfo::width_enabled, &PortInfo::speed_supported, &PortInfo::speed_enabled,
        &PortInfo::extended_speed_supported, &PortInfo::extended_speed_enabled, &PortInfo::extended_speed2_supported,
        &PortInfo::extended_speed2_enabled}) {
    info.set(*field, 0);
  }
}

std::string GraphAssembler::label(PortRef ref) const {
  return fmt::format("\"{}\" port {}", printable_ascii(graph_.node(ref.node).description.text()), ref.port);
}

Result<PortRef> GraphAssembler::port(NodeIndex node, uint64_t number) const {
  const Node& owner = graph_.node(node);
  if (number > owner.port_count() || (number == 0 && !owner.is_switch())) {
    return fail("\"{}\" has no port {}", printable_ascii(owner.description.text()), number);
  }
  return PortRef{node, static_cast<PortNumber>(number)};
}

Result<> GraphAssembler::connect(PortRef a, PortRef b, size_t line) {
  if (a == b) return fail("{} leads to itself", label(a));
  if (graph_.port(a).peer == b) return {};
  for (const auto& [near, far] : {std::pair(a, b), std::pair(b, a)}) {
    if (near.port == 0) return fail("{} cannot have a cable", label(near));
    if (const auto taken = graph_.port(near).peer) {
      return fail("{} leads to {}, but line {} says that it leads to {}", label(near), label(far),
                  cabled_on_line_.at(near), label(*taken));
    }
  }
  graph_.connect(a, b);
  cabled_on_line_[a] = cabled_on_line_[b] = line;
  return {};
}

void GraphAssembler::guess_origin() {
  const std::vector<PortRef> ends = graph_.end_ports();
  graph_.guess_origin(ends.empty() ? PortRef() : ends.front());
}

Result<> at_line(std::string_view file_name, size_t line, const Result<>& result) {
  if (result) return {};
  return fail("{}:{}: {}", file_name, line, result.error().message);
}

}  // namespace ibx
