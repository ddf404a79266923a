#include "trace/live_reader.h"

#include <algorithm>

#include "check/partial_view.h"
#include "collect/managers_view.h"
#include "collect/sa_topology.h"
#include "model/analysis/silent_nodes.h"

namespace ibx::trace {

Result<Selection> LiveReader::find_hosts(std::span<const std::string> words, const NodeNameMap& names) {
  Topology& topology = snapshot_.topology;
  Selection found = IBX_TRY(select_hosts(topology.graph, words, names));
  // A silent node may be a further adapter of a host that was found.
  if (!topology.has_routes() || (found.is_whole() && topology.failures.empty())) return found;
  const Graph view =
      find_topology(engine_, {.source = Source::subnet_administrator, .sa = options_.discovery.sa}).graph;
  if (view.size() == 0) return found;
  restore_silent_nodes(topology.graph, view);
  const Selection known = select_hosts(view, words, names).value_or(Selection());
  for (const SelectedHost& host : known.hosts) {
    for (const RouteEnd& end : host) {
      if (end.port) add_absent_node(view, end.port->node);
    }
  }
  return select_hosts(topology.graph, words, names);
}

void LiveReader::add_absent_node(const Graph& managers_view, NodeIndex index) {
  Graph& graph = snapshot_.topology.graph;
  Node node = managers_view.node(index);
  if (graph.find(node.guid()) || !graph.has_room_for(node.port_count())) return;
  const LidIndex lids(graph);
  for (size_t number = 0; number < node.ports.size(); ++number) {
    if (lids.find(node.lid(static_cast<PortNumber>(number)))) return;  // the SA's view is too old to help
    Port& port = node.ports[number];
    const std::optional<PortRef> peer = std::exchange(port.peer, std::nullopt);
    const auto neighbour = peer ? same_port(managers_view, *peer, graph) : std::nullopt;
    if (!port.info || !neighbour) continue;
    const Port& far = graph.port(*neighbour);
    if (!far.info || far.link_up()) continue;
    port.info->set(PortInfo::state, PortState::down);
    port.info->set(PortInfo::physical_state, PhysicalState::no_change);
  }
  const NodeIndex added = graph.add(node.info);
  graph.node(added) = std::move(node);
}

Survey LiveReader::read_routes(std::span<const SelectedHost> hosts) {
  read_partitions(hosts);
  Survey survey = read_tables(hosts);
  // Not in the subnet manager's view, where a broken path makes the caller discover and read again anyway.
  if (survey.has_broken_path() && snapshot_.topology.coverage == Coverage::whole) survey = read_tables(hosts);
  return survey;
}

void LiveReader::read_partitions(std::span<const SelectedHost> hosts) {
  std::vector<PortRef> ends;
  for (const SelectedHost& host : hosts) {
    for (const RouteEnd& end : host) {
      if (end.port && end.port->node < answering_nodes_) ends.push_back(*end.port);
    }
  }
  add({.partitions = true, .scope = {[&ends](const Graph&) { return ends; }}});
}

Survey LiveReader::read_tables(std::span<const SelectedHost> hosts) {
  snapshot_.tables.emplace(Tables());
  TableBlocks asked;
  for (;;) {
    Survey survey = survey_routes(snapshot_, hosts);
    TableBlocks blocks;
    for (const auto& block : survey.unread_blocks) {
      if (block.first < answering_nodes_ && asked.insert(block).second) blocks.insert(block);
    }
    if (blocks.empty()) return survey;
    add({.tables = {.unicast = true}, .scope = {.blocks = std::move(blocks)}});
  }
}

bool LiveReader::confirm_routes(const Survey& survey) {
  if (!survey.faults.empty()) return false;
  const Graph& graph = snapshot_.graph();
  const std::vector<PortRef> crossed = survey.crossed_ports(graph);
  const auto is_on_routes = [&](PortRef end) {
    return graph.node(end.node).is_switch() && std::ranges::binary_search(crossed, end.node, {}, &PortRef::node);
  };
  // The verdict also covers the trunks between these switches, whichever of their cables the routes take.
  std::vector<PortRef> ports = crossed;
  for (const Link& link : graph.links()) {
    if (is_on_routes(link.a) && is_on_routes(link.b)) ports.push_back(link.a);
  }
  return confirm_ports(engine_, snapshot_.topology, ports);
}

void LiveReader::read_counters(const Survey& survey, std::span<const SelectedHost> hosts) {
  const auto ports = [&](const Graph& graph) {
    std::vector<PortRef> all = survey.crossed_ports(graph);
    for (const SelectedHost& host : hosts) {
      for (const RouteEnd& end : host) {
        const auto leaf_port = end.port ? graph.port(*end.port).peer : std::nullopt;
        if (leaf_port) all.insert(all.end(), {*end.port, *leaf_port});
      }
    }
    // A switch port that is down may be where an absent host or rail was. In the subnet manager's view every chosen
    // host was found, so only some of those ports are needed.
    if (snapshot_.topology.coverage == Coverage::managers_view) return check::with_related_down_ports(graph, all);
    std::ranges::copy(down_switch_ports(graph), back_inserter(all));
    return all;
  };
  add({.counters = standard_counters, .down_ports = true, .scope = {ports}});
}

void LiveReader::read_all_counters() {
  snapshot_.scope.reset();
  add({.counters = standard_counters, .down_ports = true});
}

void LiveReader::read_cables(const Survey& survey, const HardwareOptions& options) {
  options_.vs_keys = options.keys;
  add({.hardware = options.parts, .scope = {[&](const Graph& graph) { return survey.crossed_ports(graph); }}});
}

void LiveReader::add(Parts parts) {
  options_.parts = std::move(parts);
  add_to_snapshot(engine_, snapshot_, options_);
}

}  // namespace ibx::trace
