#include "report/graph_json.h"

#include "formats/record_writer.h"

namespace ibx {
namespace {

std::string_view json_name(NodeType type) {
  if (type == NodeType::switch_node) return "switch";
  return type == NodeType::router ? "router" : "adapter";
}

// Null where the PortInfo that holds it was not read.
template <typename T>
std::optional<T> if_addressed(const Node& node, PortNumber port, T value) {
  return node.is_addressed(port) ? std::optional(value) : std::nullopt;
}

template <typename State>
std::optional<std::string_view> state_name(const Port& port, const PortInfo::Field<State>& field) {
  return port.info ? std::optional(to_string(port.info->get(field))) : std::nullopt;
}

void write_json_port(JsonWriter& json, const Node& node, PortNumber number) {
  const Port& port = node.ports[number];
  const auto object = json.object();
  json.member("port", number);
  json.member("guid", port.guid);
  json.member("lid", if_addressed(node, number, node.lid(number)));
  json.member("lmc", if_addressed(node, number, node.lmc(number)));
  json.member("state", state_name(port, PortInfo::state));
  json.member("physical_state", state_name(port, PortInfo::physical_state));
}

void write_json_node(JsonWriter& json, const Node& node, const NodeNameMap& names, bool has_route) {
  const auto object = json.object();
  json.member("guid", node.guid());
  json.member("type", json_name(node.type()));
  json.member("name", known_name_of(node, names));
  json.member("description", node.known_description());
  json.member("system_guid", node.info.get(NodeInfo::system_guid));
  json.member("vendor_id", node.info.get(NodeInfo::vendor_id));
  json.member("device_id", node.info.get(NodeInfo::device_id));
  json.member("port_count", node.port_count());
  json.member("route", has_route ? std::optional(to_string(node.route)) : std::nullopt);
  const auto ports = json.key("ports").array();
  for (size_t number = 0; number < node.ports.size(); ++number) {
    if (is_known(node.ports[number])) write_json_port(json, node, static_cast<PortNumber>(number));
  }
}

void write_json_link(JsonWriter& json, const Graph& graph, const NodeNameMap& names, const Link& link) {
  const LinkRate rate = rate_of(graph, link);
  const auto object = json.object();
  write_json(json.key("a"), LinkEnd::at(graph, link.a, names));
  write_json(json.key("b"), LinkEnd::at(graph, link.b, names));
  json.member("width", rate.lanes != 0 ? std::optional(width_text(rate)) : std::nullopt);
  json.member("speed", rate.speed != Speed::unknown ? std::optional(to_string(rate.speed)) : std::nullopt);
  json.member("state", state_name(graph.port(graph.port(link.a).info ? link.a : link.b), PortInfo::state));
}

}  // namespace

void write_json_graph(JsonWriter& json, const Topology& topology, const NodeNameMap& names) {
  const Graph& graph = topology.graph;
  write_json(json.key("origin"),
             graph.size() != 0 ? std::optional(LinkEnd::at(graph, graph.origin(), names)) : std::nullopt);
  {
    const auto nodes = json.key("nodes").array();
    for (const Node& node : graph.nodes()) write_json_node(json, node, names, topology.has_routes());
  }
  const auto links = json.key("links").array();
  for (const Link& link : graph.links()) write_json_link(json, graph, names, link);
}

}  // namespace ibx
