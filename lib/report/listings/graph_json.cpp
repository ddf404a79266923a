#include "report/listings/graph_json.h"

#include <algorithm>

#include "formats/stock/record_writer.h"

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

// Another tool's file leaves zero where it does not say.
template <typename T>
std::optional<T> if_stated(const Topology& topology, T value) {
  return topology.facts().zero_is_unknown && value == T{} ? std::nullopt : std::optional(value);
}

template <typename State>
std::optional<std::string_view> state_name(const Port& port, const PortInfo::Field<State>& field) {
  const bool is_stated = port.info && port.info->get(field) != State::no_change;
  return is_stated ? std::optional(to_string(port.info->get(field))) : std::nullopt;
}

void write_json_port(JsonWriter& json, const Topology& topology, const Node& node, PortNumber number) {
  const Port& port = node.ports[number];
  const auto object = json.object();
  json.member("port", number);
  json.member("guid", if_stated(topology, port.guid));
  json.member("lid", if_addressed(node, number, node.lid(number)));
  json.member("lmc", topology.is_listing() ? std::nullopt : if_addressed(node, number, node.lmc(number)));
  json.member("state", state_name(port, PortInfo::state));
  json.member("physical_state", state_name(port, PortInfo::physical_state));
}

void write_json_node(JsonWriter& json, const Topology& topology, const Node& node, const NodeNameMap& names) {
  const auto object = json.object();
  json.member("guid", node.known_guid());
  json.member("type", json_name(node.type()));
  json.member("name", known_name_of(node, names));
  json.member("description", node.known_description());
  json.member("system_guid", if_stated(topology, node.info.get(NodeInfo::system_guid)));
  json.member("vendor_id", if_stated(topology, node.info.get(NodeInfo::vendor_id)));
  json.member("device_id", if_stated(topology, node.info.get(NodeInfo::device_id)));
  json.member("port_count",
              topology.is_listing() && !node.is_switch() ? std::nullopt : std::optional(node.port_count()));
  json.member("route", topology.has_routes() ? std::optional(to_string(node.route)) : std::nullopt);
  const auto ports = json.key("ports").array();
  for (size_t number = 0; number < node.ports.size(); ++number) {
    if (is_known(node.ports[number])) write_json_port(json, topology, node, static_cast<PortNumber>(number));
  }
}

void write_json_rate(JsonWriter& json, LinkRate rate) {
  json.member("width", rate.lanes != 0 ? std::optional(width_text(rate)) : std::nullopt);
  json.member("speed", rate.speed != Speed::unknown ? std::optional(to_string(rate.speed)) : std::nullopt);
}

void write_json_link(JsonWriter& json, const Graph& graph, const NodeNameMap& names, const Link& link) {
  const auto object = json.object();
  write_json(json.key("a"), LinkEnd::at(graph, link.a, names));
  write_json(json.key("b"), LinkEnd::at(graph, link.b, names));
  write_json_rate(json, rate_of(graph, link));
  const auto state = state_name(graph.port(link.a), PortInfo::state);
  json.member("state", state ? state : state_name(graph.port(link.b), PortInfo::state));
}

}  // namespace

void write_json_graph(JsonWriter& json, const Topology& topology, const NodeNameMap& names) {
  const Graph& graph = topology.graph;
  write_json(json.key("origin"),
             graph.knows_origin() ? std::optional(LinkEnd::at(graph, graph.origin(), names)) : std::nullopt);
  write_json_nodes(json, topology, names, std::array{NodeType::adapter, NodeType::switch_node, NodeType::router});
  const auto links = json.key("links").array();
  for (const Link& link : graph.links()) write_json_link(json, graph, names, link);
}

void write_json_nodes(JsonWriter& json, const Topology& topology, const NodeNameMap& names,
                      std::span<const NodeType> types) {
  const auto nodes = json.key("nodes").array();
  for (const Node& node : topology.graph.nodes()) {
    if (std::ranges::count(types, node.type()) != 0) write_json_node(json, topology, node, names);
  }
}

void write_json_ports(JsonWriter& json, const Graph& graph, const LinkChoice& choice, const NodeNameMap& names) {
  const auto ports = json.key("ports").array();
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    const Node& node = graph.node(index);
    if (!choice.takes(node)) continue;
    for (const PortNumber number : choice.ports_of(node)) {
      if (choice.was_down_before(node, number)) continue;
      const Port& port = node.ports[number];
      const auto object = json.object();
      write_members(json, LinkEnd::at(graph, {index, number}, names));
      json.member("state", state_name(port, PortInfo::state));
      json.member("physical_state", state_name(port, PortInfo::physical_state));
      write_json_rate(json, node.is_linked(number) ? graph.rate({index, number}) : LinkRate());
      write_json(json.key("peer"), port.peer ? std::optional(LinkEnd::at(graph, *port.peer, names)) : std::nullopt);
    }
  }
}

}  // namespace ibx
