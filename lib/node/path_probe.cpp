#include "node/path_probe.h"

#include <algorithm>

#include "mad/batch.h"
#include "node/smp_reader.h"
#include "node/table_range.h"

namespace ibx {
namespace {

// Attributes of one node, asked for side by side.
class NodeQuestions {
 public:
  NodeQuestions(Engine& engine, const Route& route) : reader_(engine, SmpAddress::directed(route)), batch_(engine) {}

  template <typename Attribute>
  void ask(Attribute& answer) {
    batch_.submit(smp_get(reader_.address(), Attribute::id), [this, &answer](const MadResult<Reply>& reply) {
      if (reply) answer = smp_data<Attribute>(*reply);
      if (!reply) outcome_ = reader_.explain(Attribute::attribute_name, reply.error());
    });
  }

  // One that may fail, as a block above the switch's capacity does.
  void try_block(unsigned number, std::optional<LinearForwardingBlock>& answer) {
    batch_.submit(smp_get(reader_.address(), LinearForwardingBlock::id, number),
                  [&answer](const MadResult<Reply>& reply) {
                    if (reply) answer = smp_data<LinearForwardingBlock>(*reply);
                  });
  }

  Result<> wait() {
    batch_.engine().loop().run_until([this] { return batch_.pending() == 0; });
    return outcome_;
  }

 private:
  SmpReader reader_;
  Result<> outcome_;
  Batch batch_;
};

}  // namespace

Result<PortRef> PathProbe::origin() {
  if (graph_.size() == 0) graph_.set_origin(graph_.end_port(IBX_TRY(arrive({}))));
  return graph_.origin();
}

// A node enters the graph only when all of it has been read.
Result<PortRef> PathProbe::arrive(const Route& route, std::optional<Lid> next) {
  const NodeInfo info = IBX_TRY(SmpReader(engine_, SmpAddress::directed(route)).read<NodeInfo>());
  const bool is_switch = info.get(NodeInfo::type) == NodeType::switch_node;
  const PortNumber entry = info.get(NodeInfo::local_port);
  const std::optional<NodeIndex> known = graph_.find(info.get(NodeInfo::guid));
  const NodeInfo& first_heard = known ? graph_.node(*known).info : info;
  if (entry > first_heard.get(NodeInfo::port_count) || first_heard.get(NodeInfo::type) != info.get(NodeInfo::type)) {
    return fail("the NodeInfo from route {} cannot be true, or two nodes have its GUID", to_string(route));
  }
  if (known && is_switch) return PortRef{*known, entry};

  NodeDescription description;
  PortInfo port;
  SwitchInfo switch_info;
  std::optional<LinearForwardingBlock> block;
  const unsigned block_number = UnicastTable::block_of(next.value_or(Lid{}));
  NodeQuestions questions(engine_, route);
  questions.ask(description);
  questions.ask(port);
  if (is_switch) questions.ask(switch_info);
  if (is_switch && next) questions.try_block(block_number, block);
  IBX_TRY(questions.wait());
  port.set(PortInfo::m_key, 0);

  const NodeIndex index = known ? *known : graph_.add(info);
  Node& node = graph_.node(index);
  if (!known) node.route = route;
  node.description = description;
  node.switch_info = switch_info;
  Port& end = node.ports[is_switch ? 0 : entry];
  end.guid = info.get(NodeInfo::port_guid);
  end.info = port;
  if (is_switch) {
    UnicastTable& table = tables_.switches.emplace_back(SwitchTables{index}).unicast;
    table.set_top(switch_info.get(SwitchInfo::linear_top));
    if (block) table.set_block(block_number, *block);
  }
  return PortRef{index, entry};
}

Result<> PathProbe::read_exit(PortRef exit) {
  if (graph_.port(exit).info) return {};
  PortInfo info =
      IBX_TRY(SmpReader(engine_, SmpAddress::directed(graph_.node(exit.node).route)).read<PortInfo>(exit.port));
  info.set(PortInfo::m_key, 0);
  graph_.port(exit).info = info;
  return {};
}

Result<std::optional<PortRef>> PathProbe::cross(PortRef exit, std::optional<Lid> next) {
  if (graph_.port(exit).peer) return graph_.port(exit).peer;
  IBX_TRY(read_exit(exit));
  if (!graph_.port(exit).link_up()) return std::nullopt;
  const std::optional<Route> route = graph_.node(exit.node).route.then(exit.port);
  if (!route) return fail("the path goes further than the {} hops of a directed route", Route::max_hops);
  const PortRef entry = IBX_TRY(arrive(*route, next));
  if (entry.port == 0 || entry == exit || graph_.port(entry).peer) {
    return fail("route {} arrives at a port that has another cable; two nodes may have one GUID", to_string(*route));
  }
  graph_.connect(exit, entry);
  return entry;
}

SwitchTables& PathProbe::tables_of(NodeIndex node) {
  return *std::ranges::lower_bound(tables_.switches, node, {}, &SwitchTables::node);
}

Result<> PathProbe::learn_more(const routing::Path& path, Lid lid) {
  if (path.end == routing::PathEnd::unread_table) {
    return read_unicast_range(engine_, SmpAddress::directed(graph_.node(path.at.node).route), {raw(lid), raw(lid)},
                              tables_of(path.at.node).unicast);
  }
  // The state alone may end the path.
  if (!graph_.port(path.at).info) return read_exit(path.at);
  IBX_TRY(cross(path.at, lid));
  return {};
}

PathProbe::Walk PathProbe::follow(PortRef source, Lid lid) {
  for (;;) {
    routing::Path path = routing::follow_tables(graph_, tables_, source, lid);
    if (!path.is_unknown()) return {std::move(path)};
    if (const Result<> learned = learn_more(path, lid); !learned) return {std::move(path), learned.error()};
  }
}

Result<PortMask> PathProbe::multicast_ports(NodeIndex node, Lid mlid) {
  const Node& asked = graph_.node(node);
  if (raw(mlid) - MulticastForwardingBlock::first_mlid >= mlids_in_use(asked.switch_info)) return PortMask();
  MulticastTable table;
  IBX_TRY(read_multicast_range(engine_, SmpAddress::directed(asked.route), asked.port_count(), {raw(mlid), raw(mlid)},
                               table));
  return table.ports_for(mlid).value_or(PortMask());
}

}  // namespace ibx
