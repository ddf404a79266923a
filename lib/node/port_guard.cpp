#include "node/port_guard.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "collect/discovery.h"
#include "collect/manager_reader.h"
#include "report/link_end.h"
#include "wire/smp_tables.h"

namespace ibx {
namespace {

// A reply to a LID-routed SMP leaves by the switch's table, which need not be the way that the request came.
bool forwards_replies(Engine& engine, const SmpAddress& address, PortNumber port) {
  constexpr unsigned lids_per_block = LinearForwardingBlock::entries;
  const unsigned own = raw(engine.port().lid);
  const auto block = read_attribute<LinearForwardingBlock>(engine, address, own / lids_per_block);
  return block && block->at(own % lids_per_block) == port;
}

// The end ports that stay joined to one end of a link, once that link is down.
std::set<PortRef> side_of(const Graph& graph, PortRef cut) {
  std::set<PortRef> side{graph.end_port(cut)};
  std::vector<PortRef> unvisited(side.begin(), side.end());
  while (!unvisited.empty()) {
    const PortRef end = unvisited.back();
    unvisited.pop_back();
    for (unsigned number = 1; number <= graph.node(end.node).port_count(); ++number) {
      const PortRef from{end.node, static_cast<PortNumber>(number)};
      const std::optional<PortRef> to = graph.port(from).peer;
      if (!to || from == cut || *to == cut || graph.end_port(from) != end) continue;
      if (side.insert(graph.end_port(*to)).second) unvisited.push_back(graph.end_port(*to));
    }
  }
  return side;
}

bool announces_manager(const Graph& graph, PortRef end) {
  return (graph.node(end.node).addressing_info(end.port).get(PortInfo::capability_mask) & port_capability::is_sm) != 0;
}

// One that does not answer may be busy, so it is worth keeping; but it is not relied on to take over.
Result<> check_sides(Engine& engine, const Topology& topology, const std::set<PortRef>& lesser,
                     const std::set<PortRef>& greater) {
  const Graph& graph = topology.graph;
  if (std::ranges::none_of(lesser, [&](PortRef end) { return announces_manager(graph, end); })) return {};
  const auto managers = wait_for_task<Managers>(
      engine.loop(), [&](const auto& done) { return start_reading_managers(engine, topology, done); });
  std::optional<PortRef> cut_off;
  for (const Manager& manager : managers.all) {
    if (!manager.port || (manager.info && manager.info->get(SmInfo::state) == SmState::not_active)) continue;
    if (manager.info && greater.contains(*manager.port)) return {};
    if (lesser.contains(*manager.port) && (!cut_off || manager.is_master())) cut_off = manager.port;
  }
  if (!cut_off) return {};
  return fail(
      "this link alone joins the subnet manager on {} to {}, and they have no other; start a standby among them, or "
      "give --force",
      to_string(LinkEnd::at(graph, *cut_off, {})),
      count_of(greater.size(), "switch or host port", "switches and host ports"));
}

}  // namespace

// A typed route may pass through the node before it ends there, so the last hop is not all.
bool carries_route(Engine& engine, const SmpAddress& address, const NodeInfo& node, PortNumber port) {
  if (node.get(NodeInfo::local_port) == port) return true;
  if (!address.route)
    return node.get(NodeInfo::type) == NodeType::switch_node && forwards_replies(engine, address, port);
  SmpAddress on_the_way = address;
  for (size_t hops = 0; hops < address.route->hops(); ++hops) {
    on_the_way.route = first_hops(*address.route, hops);
    // A node that does not answer is another node, since this one does.
    const auto passed = read_attribute<NodeInfo>(engine, on_the_way);
    if (!passed || passed->get(NodeInfo::guid) != node.get(NodeInfo::guid)) continue;
    if (address.route->ports()[hops] == port || passed->get(NodeInfo::local_port) == port) return true;
  }
  return false;
}

Failed refusal_to_cut(const Engine& engine, const SmpAddress& address, const NodeInfo& node, PortNumber port) {
  if (!address.route) {
    return fail("port {} carries the path between this host and {}; use the link's other end, or give --force", port,
                to_string(address));
  }
  const Route& route = *address.route;
  const bool is_last_hop = node.get(NodeInfo::local_port) == port;
  const bool from_adapter = engine.port().name.number != 0;
  if (is_last_hop && route.hops() <= (from_adapter ? 1 : 0)) {
    return fail("port {} has the link of {}, this host's way into the fabric; --force takes it down all the same", port,
                to_string(engine.port().name));
  }
  const std::string other_end = is_last_hop
                                    ? fmt::format("use the link's other end (-D {} {}), or ",
                                                  to_string(first_hops(route, route.hops() - 1)), route.ports().back())
                                    : "";
  return fail("port {} carries route {}, by which this command reaches the node; {}give --force", port,
              to_string(route), other_end);
}

Result<> check_keeps_a_manager(Engine& engine, Guid node_guid, PortNumber port) {
  const Topology topology = discover(engine, {.ask_for_fdr10 = false});
  const Graph& graph = topology.graph;
  const std::optional<NodeIndex> node = graph.find(node_guid);
  if (!node || port > graph.node(*node).port_count()) return {};
  const std::optional<PortRef> peer = graph.port({*node, port}).peer;
  if (!peer) return {};
  const std::set<PortRef> near = side_of(graph, {*node, port});
  if (near.contains(graph.end_port(*peer))) return {};
  const std::set<PortRef> far = side_of(graph, *peer);
  if (near.size() <= far.size()) IBX_TRY(check_sides(engine, topology, near, far));
  if (far.size() <= near.size()) IBX_TRY(check_sides(engine, topology, far, near));
  return {};
}

}  // namespace ibx
