#include "trace/live_reader.h"

#include <algorithm>

#include "collect/lid_audit.h"
#include "collect/mad_failure.h"
#include "collect/partition_reader.h"
#include "collect/sa_topology.h"
#include "collect/table_requests.h"
#include "mad/batch_wait.h"
#include "model/silent_nodes.h"

namespace ibx::trace {

Result<Selection> LiveReader::find_hosts(std::span<const std::string> words, const NodeNameMap& names) {
  Topology& topology = snapshot_.topology;
  Selection found = IBX_TRY(select_hosts(topology.graph, words, names));
  // A silent node may be a further adapter of a host that was found.
  if (!topology.has_routes() || (found.is_whole() && topology.failures.empty())) return found;
  const Graph view = find_topology(engine_, {.source = Source::subnet_administrator, .sa = sa_}).graph;
  if (view.size() == 0) return found;
  restore_silent_nodes(topology.graph, view);
  const Selection known = select_hosts(view, words, names).value_or(Selection());
  for (const Host& host : known.hosts) {
    for (const Terminal& end : host) {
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
    const auto neighbour = peer ? graph.find(managers_view.node(peer->node).guid()) : std::nullopt;
    if (!port.info || !peer || !neighbour || peer->port > graph.node(*neighbour).port_count()) continue;
    const Port& far = graph.port({*neighbour, peer->port});
    if (!far.info || far.link_up()) continue;
    port.info->set(PortInfo::state, PortState::down);
    port.info->set(PortInfo::physical_state, PhysicalState::no_change);
  }
  const NodeIndex added = graph.add(node.info);
  graph.node(added) = std::move(node);
}

Survey LiveReader::read_routes(std::span<const Host> hosts) {
  read_partitions(hosts);
  Survey survey = read_tables(hosts);
  if (survey.has_broken_path()) survey = read_tables(hosts);
  return survey;
}

void LiveReader::read_partitions(std::span<const Host> hosts) {
  std::vector<PortRef> ends;
  for (const Host& host : hosts) {
    for (const Terminal& end : host) {
      if (end.port && end.port->node < answering_nodes_) ends.push_back(*end.port);
    }
  }
  snapshot_.partitions = wait_for_task<Partitions>(
      engine_.loop(), [&](auto done) { return start_reading_partitions_of(engine_, snapshot_.topology, ends, done); });
}

Survey LiveReader::read_tables(std::span<const Host> hosts) {
  Tables& tables = snapshot_.tables.emplace(Tables());
  if (!engine_.port().smi) {
    tables.failures.push_back({.kind = Failure::Kind::not_run,
                               .reason = to_string(engine_.port().name) + " has no QP0",
                               .step = Failure::Step::tables});
    return survey_routes(snapshot_, hosts);
  }
  std::set<std::pair<NodeIndex, unsigned>> asked;
  for (;;) {
    Survey survey = survey_routes(snapshot_, hosts);
    std::vector<NodeIndex> switches;
    std::vector<std::pair<NodeIndex, unsigned>> blocks;
    for (const auto& block : survey.unread_blocks) {
      if (block.first >= answering_nodes_ || !asked.insert(block).second) continue;
      blocks.push_back(block);
      if (tables.find(block.first) != nullptr) continue;
      switches.push_back(block.first);
      tables.switches.insert(std::ranges::lower_bound(tables.switches, block.first, {}, &SwitchTables::node),
                             SwitchTables{block.first});
    }
    if (blocks.empty()) return survey;
    read_switch_facts(switches);
    read_blocks(blocks);
  }
}

// The top is read afresh, so that it is as new as the blocks.
void LiveReader::read_switch_facts(std::span<const NodeIndex> switches) {
  Batch batch(engine_);
  run_and_wait(batch, switches.size(), [&](size_t index) {
    const NodeIndex node = switches[index];
    batch.submit(switch_get(snapshot_.topology, node, SwitchInfo::id), [this, node](const MadResult<Reply>& reply) {
      if (!reply) return note_failure(node, SwitchInfo::attribute_name, reply.error());
      const auto info = smp_data<SwitchInfo>(*reply);
      if (info.get(SwitchInfo::linear_capacity) != 0) tables_of(node).unicast.set_top(info.get(SwitchInfo::linear_top));
    });
    if (!may_route_adaptively(snapshot_.graph().node(node).info)) {
      tables_of(node).adaptive_routing = false;
      return;
    }
    batch.submit(
        switch_get(snapshot_.topology, node, AdaptiveRoutingInfo::id),
        [this, node](const MadResult<Reply>& reply) { tables_of(node).adaptive_routing = adaptive_routing_in(reply); });
  });
}

void LiveReader::read_blocks(std::span<const std::pair<NodeIndex, unsigned>> blocks) {
  Batch batch(engine_);
  run_and_wait(batch, blocks.size(), [&](size_t index) {
    const NodeIndex node = blocks[index].first;
    const unsigned block = blocks[index].second;
    if (block >= tables_of(node).unicast.block_count()) return;
    batch.submit(switch_get(snapshot_.topology, node, LinearForwardingBlock::id, block),
                 [this, node, block](const MadResult<Reply>& reply) {
                   if (!reply) return note_failure(node, LinearForwardingBlock::attribute_name, reply.error());
                   tables_of(node).unicast.set_block(block, smp_data<LinearForwardingBlock>(*reply));
                 });
  });
}

void LiveReader::note_failure(NodeIndex node, std::string_view attribute, const MadFailure& why) {
  std::vector<Failure>& failures = snapshot_.tables.value().failures;
  const auto place = std::ranges::lower_bound(failures, std::optional(node), {}, &Failure::node);
  if (place != failures.end() && place->node == node) return;
  failures.insert(place,
                  caused_by({.node = node, .attribute = std::string(attribute), .step = Failure::Step::tables}, why));
}

SwitchTables& LiveReader::tables_of(NodeIndex node) {
  return *std::ranges::lower_bound(snapshot_.tables.value().switches, node, {}, &SwitchTables::node);
}

void LiveReader::read_counters(const Survey& survey) {
  const auto crossed = [&survey](const Graph& graph) {
    std::set<PortRef> ports;
    for (const PortRef port : survey.crossed_ports(graph)) ports.insert(counted_port(graph, port));
    return std::vector(ports.begin(), ports.end());
  };
  CounterSweep sweep = sweep_counters(engine_, snapshot_.graph(), {.known_agents = &agents_, .ports = crossed});
  disown_moved_lids(engine_, snapshot_.topology, snapshot_.counters.value_or(CounterSweep()), sweep, sa_);
  snapshot_.counters = std::move(sweep);
}

void LiveReader::read_cables(const Survey& survey, HardwareOptions options) {
  options.only = survey.crossed_ports(snapshot_.graph());
  snapshot_.hardware = read_hardware(engine_, snapshot_.graph(), options);
  disown_moved_lids(engine_, snapshot_.topology, *snapshot_.hardware, sa_);
}

}  // namespace ibx::trace
