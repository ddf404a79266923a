#include "node/path_probe.h"

#include <algorithm>
#include <set>

#include "mad/batch.h"
#include "node/smp_reader.h"
#include "node/table_range.h"

namespace ibx {
namespace {

// Gets that are sent side by side.
class RoutedGets {
 public:
  explicit RoutedGets(Engine& engine) : batch_(engine) {}

  template <typename Attribute>
  void ask(const Route& route, Attribute& answer, uint32_t modifier = 0) {
    const SmpAddress address = SmpAddress::directed(route);
    batch_.submit(smp_get(address, Attribute::id, modifier), [this, address, &answer](const MadResult<Reply>& reply) {
      if (reply) answer = smp_data<Attribute>(*reply);
      if (!reply) outcome_ = SmpReader(batch_.engine(), address).explain(Attribute::attribute_name, reply.error());
    });
  }

  // One that may fail, as a block above the switch's capacity does.
  template <typename Attribute>
  void try_to_ask(const Route& route, MadResult<Attribute>& answer, uint32_t modifier) {
    batch_.submit(smp_get(SmpAddress::directed(route), Attribute::id, modifier),
                  [&answer](const MadResult<Reply>& reply) { answer = reply.map(smp_data<Attribute>); });
  }

  Result<> wait() {
    batch_.engine().loop().run_until([this] { return batch_.pending() == 0; });
    return outcome_;
  }

 private:
  Result<> outcome_;
  Batch batch_;
};

}  // namespace

// What is read of the node at the end of a route.
struct PathProbe::Visit {
  Route route;
  NodeInfo info;
  NodeDescription description;
  PortInfo port;
  SwitchInfo switch_info;
  MadResult<LinearForwardingBlock> block;

  [[nodiscard]] bool is_switch() const { return info.get(NodeInfo::type) == NodeType::switch_node; }
};

Result<PortRef> PathProbe::origin() {
  const Route local;
  if (graph_.size() == 0) graph_.set_origin(graph_.end_port(IBX_TRY(arrive({&local, 1})).front()));
  return graph_.origin();
}

// A node enters the graph only when all of it has been read.
Result<std::vector<PortRef>> PathProbe::arrive(std::span<const Route> routes, std::optional<Lid> next) {
  std::vector<Visit> visits(routes.size());
  RoutedGets gets(engine_);
  for (size_t i = 0; i < routes.size(); ++i) gets.ask(visits[i].route = routes[i], visits[i].info);
  IBX_TRY(gets.wait());

  std::set<Guid> switches;
  for (Visit& visit : visits) {
    const Guid guid = visit.info.get(NodeInfo::guid);
    if (visit.is_switch() && (graph_.find(guid) || !switches.insert(guid).second)) continue;
    gets.ask(visit.route, visit.description);
    gets.ask(visit.route, visit.port);
    if (visit.is_switch()) gets.ask(visit.route, visit.switch_info);
    if (visit.is_switch() && next) gets.try_to_ask(visit.route, visit.block, UnicastTable::block_of(*next));
  }
  IBX_TRY(gets.wait());

  std::vector<PortRef> entries;
  for (const Visit& visit : visits) entries.push_back(IBX_TRY(add(visit, next)));
  return entries;
}

Result<PortRef> PathProbe::add(const Visit& visit, std::optional<Lid> next) {
  const NodeInfo& info = visit.info;
  const PortNumber entry = info.get(NodeInfo::local_port);
  const std::optional<NodeIndex> known = graph_.find(info.get(NodeInfo::guid));
  const NodeInfo& first_heard = known ? graph_.node(*known).info : info;
  const NodeType type = info.get(NodeInfo::type);
  if (entry > first_heard.get(NodeInfo::port_count) || first_heard.get(NodeInfo::type) != type ||
      type < NodeType::adapter || type > NodeType::router) {
    return fail("the NodeInfo from route {} cannot be true, or two nodes have its GUID", to_string(visit.route));
  }
  if (known && visit.is_switch()) return PortRef{*known, entry};

  const NodeIndex index = known ? *known : graph_.add(info);
  Node& node = graph_.node(index);
  if (!known) node.route = visit.route;
  node.description = visit.description;
  node.switch_info = visit.switch_info;
  Port& end = node.ports[visit.is_switch() ? 0 : entry];
  end.guid = info.get(NodeInfo::port_guid);
  end.info = PortInfo(visit.port).set(PortInfo::m_key, 0);
  if (visit.is_switch()) {
    UnicastTable& table = tables_.switches.emplace_back(SwitchTables{index}).unicast;
    table.set_top(visit.switch_info.get(SwitchInfo::linear_top));
    if (next && visit.block) table.set_block(UnicastTable::block_of(*next), *visit.block);
  }
  return PortRef{index, entry};
}

Result<> PathProbe::read_ports(std::span<const PortRef> ports) {
  std::map<PortRef, PortInfo> answers;
  RoutedGets gets(engine_);
  for (const PortRef port : ports) {
    if (!graph_.port(port).info) gets.ask(graph_.node(port.node).route, answers[port], port.port);
  }
  IBX_TRY(gets.wait());
  for (auto& [port, info] : answers) graph_.port(port).info = info.set(PortInfo::m_key, 0);
  return {};
}

Result<> PathProbe::cross_all(std::span<const PortRef> exits, std::optional<Lid> next) {
  std::vector<PortRef> open;
  std::ranges::copy_if(exits, std::back_inserter(open), [this](PortRef exit) { return !graph_.port(exit).peer; });
  IBX_TRY(read_ports(open));
  std::erase_if(open, [this](PortRef exit) { return !graph_.port(exit).link_up(); });
  std::vector<Route> routes;
  for (const PortRef exit : open) {
    const std::optional<Route> route = graph_.node(exit.node).route.then(exit.port);
    if (!route) return fail("the path goes further than the {} hops of a directed route", Route::max_hops);
    routes.push_back(*route);
  }
  const std::vector<PortRef> entries = IBX_TRY(arrive(routes, next));
  for (size_t i = 0; i < open.size(); ++i) {
    // Both ends of a cable may be among the exits.
    if (graph_.port(open[i]).peer == entries[i]) continue;
    if (entries[i].port == 0 || entries[i] == open[i] || graph_.port(entries[i]).peer || graph_.port(open[i]).peer) {
      return fail("route {} arrives at a port that has another cable; two nodes may have one GUID",
                  to_string(routes[i]));
    }
    graph_.connect(open[i], entries[i]);
  }
  return {};
}

Result<std::optional<PortRef>> PathProbe::cross(PortRef exit, std::optional<Lid> next) {
  IBX_TRY(cross_all({&exit, 1}, next));
  return graph_.port(exit).peer;
}

Result<> PathProbe::read_cables(std::span<const PortRef> ports, bool ask_for_fdr10) {
  IBX_TRY(cross_all(ports, std::nullopt));
  std::set<PortRef> both_ends(ports.begin(), ports.end());
  for (const PortRef port : ports) both_ends.insert(graph_.port(port).peer.value_or(port));
  const std::vector<PortRef> ends(both_ends.begin(), both_ends.end());
  IBX_TRY(read_ports(ends));
  if (std::ranges::any_of(ends, [this](PortRef end) { return graph_.port(end).peer && !graph_.port(end).link_up(); })) {
    return fail("a link has gone down, or two switches have one GUID");
  }
  return ask_for_fdr10 ? read_fdr10(ends) : Result<>();
}

Result<> PathProbe::read_fdr10(std::span<const PortRef> ports) {
  std::map<PortRef, MadResult<MlnxExtendedPortInfo>> answers;
  RoutedGets gets(engine_);
  for (const PortRef port : ports) {
    const std::optional<Route> route = graph_.route_to(port);
    if (route && graph_.node(port.node).may_run_fdr10(port.port)) gets.try_to_ask(*route, answers[port], port.port);
  }
  IBX_TRY(gets.wait());
  for (const auto& [port, answer] : answers) {
    if (answer) graph_.port(port).take_fdr10(*answer);
    // Not every device of a family has the vendor's attribute.
    if (!answer && answer.error().kind != MadFailure::Kind::status) return fail("{}", describe(answer.error()));
  }
  return {};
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
  if (!graph_.port(path.at).info) return read_ports({&path.at, 1});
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
