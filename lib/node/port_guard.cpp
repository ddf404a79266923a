#include "node/port_guard.h"

#include <algorithm>

#include "base/text.h"
#include "collect/discovery.h"
#include "collect/manager_reader.h"
#include "model/analysis/cut_off.h"
#include "model/cables.h"
#include "model/naming/names.h"
#include "model/tiers.h"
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

Failed cannot_tell(std::string_view why) {
  return fail("cannot tell whom this would cut off, because {}; --force takes it down all the same", why);
}

bool is_trunk(const Graph& graph, PortRef end) {
  const std::optional<PortRef> peer = graph.port(end).peer;
  return peer && graph.node(end.node).is_switch() && graph.node(peer->node).is_switch();
}

// The graph without the trunks that cannot stand in for these links, such as one that is still training.
Graph without_idle_trunks(Graph graph, std::span<const PortRef> cuts) {
  const bool needs_active = std::ranges::any_of(cuts, [&graph](PortRef cut) { return graph.port(cut).is_active(); });
  const auto is_cut = [cuts](PortRef end) { return std::ranges::count(cuts, end) != 0; };
  const auto is_idle = [&](PortRef end) {
    const Port& port = graph.port(end);
    return !port.link_up() || (needs_active && !port.is_active());
  };
  for (const Link& link : graph.links()) {
    if (!is_trunk(graph, link.a) || (!is_idle(link.a) && !is_idle(link.b))) continue;
    if (!is_cut(link.a) && !is_cut(link.b)) graph.disconnect(link.a);
  }
  return graph;
}

Result<> check_keeps_hosts(const Graph& graph, std::span<const PortRef> cut_off, const NodeNameMap& names) {
  constexpr size_t most_named = 64;
  const Cables cables(graph);
  std::vector<std::string> adapters;
  for (const PortRef end : cut_off) {
    const Node& node = graph.node(end.node);
    if (node.is_switch() || cables.is_internal(end)) continue;
    adapters.push_back(fmt::format("\"{}\"", known_name_of(node, names).value_or(to_string(node.guid()))));
  }
  std::ranges::sort(adapters, naturally_before);
  if (!adapters.empty()) {
    return fail("this would cut the last way to {}: {}; --force takes it down all the same",
                count_of(adapters.size(), "host port"), some_of(adapters, most_named));
  }
  for (const PortRef end : cut_off) {
    const Node& node = graph.node(end.node);
    for (unsigned number = 1; node.is_switch() && number <= node.port_count(); ++number) {
      const PortRef at{end.node, static_cast<PortNumber>(number)};
      const Port& port = graph.port(at);
      if (port.peer || (port.info && !port.link_up())) continue;
      return cannot_tell(
          fmt::format("nothing is known of what lies behind {}", to_string(LinkEnd::at(graph, at, names))));
    }
  }
  return {};
}

// A silent node may be a switch, which goes on forwarding. The table of the switch in front of it tells: it is safe to
// cut if at most one end port that discovery did not find is routed that way.
Result<> check_hides_no_hosts(Engine& engine, const Graph& graph, PortRef cut) {
  const Node& node = graph.node(cut.node);
  const LidIndex found(graph);
  const unsigned top = raw(std::min(node.switch_info.get(SwitchInfo::linear_top), last_unicast_lid));
  const uint8_t lmc = graph.node(graph.origin().node).lmc(graph.origin().port);
  std::optional<unsigned> hidden_port;
  for (unsigned first = 0; first <= top; first += LinearForwardingBlock::entries) {
    const auto block = read_attribute<LinearForwardingBlock>(engine, SmpAddress::directed(node.route),
                                                             first / LinearForwardingBlock::entries);
    if (!block) return cannot_tell("its far end is silent, and the switch does not give its forwarding table");
    for (unsigned lid = std::max(first, 1U); lid <= top && lid < first + LinearForwardingBlock::entries; ++lid) {
      if (block->at(lid - first) != cut.port || found.find(static_cast<Lid>(lid))) continue;
      if (hidden_port.value_or(lid >> lmc) != lid >> lmc) {
        return cannot_tell("its far end is silent, and is the way to other nodes that cannot be seen");
      }
      hidden_port = lid >> lmc;
    }
  }
  return {};
}

// A silent manager may only be busy. So cutting it off counts as a loss, but it does not count as a standby.
Result<> check_keeps_a_manager(Engine& engine, const Topology& topology, std::span<const PortRef> cut_off,
                               bool far_end_is_silent, const NodeNameMap& names) {
  const Graph& graph = topology.graph;
  const auto is_unread = [&](PortRef end) { return !graph.node(end.node).is_addressed(end.port); };
  const auto announces_manager = [&](PortRef end) { return graph.node(end.node).announces_sm(end.port); };
  const bool may_hide_one = far_end_is_silent || std::ranges::any_of(cut_off, is_unread);
  if (!may_hide_one && std::ranges::none_of(cut_off, announces_manager)) return {};

  const auto managers = wait_for_task<Managers>(
      engine.loop(), [&](const auto& done) { return start_reading_managers(engine, topology, done); });
  std::optional<PortRef> lost;
  for (const Manager& manager : managers.all) {
    if (!manager.port || (manager.info && manager.info->get(SmInfo::state) == SmState::not_active)) continue;
    if (std::ranges::find(cut_off, *manager.port) == cut_off.end()) {
      if (manager.info) return {};
    } else if (!lost || manager.is_master()) {
      lost = manager.port;
    }
  }
  if (lost) {
    return fail(
        "this would part the subnet manager on {} from the rest of the fabric, which has no other; start a standby "
        "there, or give --force",
        to_string(LinkEnd::at(graph, *lost, names)));
  }
  // Without an SM's LID, the fabric has never had a manager.
  if (!may_hide_one || !is_unicast(managers.sm_lid)) return {};
  return cannot_tell("a node behind it does not answer and may have the subnet manager, and no other manager answers");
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
  if (is_last_hop && route.hops() <= (from_adapter ? 1 : 0)) return refusal_to_cut_own_link(engine, port);
  const std::string other_end = is_last_hop
                                    ? fmt::format("use the link's other end (-D {} {}), or ",
                                                  to_string(first_hops(route, route.hops() - 1)), route.ports().back())
                                    : "";
  return fail("port {} carries route {}, by which this command reaches the node; {}give --force", port,
              to_string(route), other_end);
}

Failed refusal_to_cut_own_link(const Engine& engine, PortNumber port) {
  return fail("port {} has the link of {}, this host's way into the fabric; --force takes it down all the same", port,
              to_string(engine.port().name));
}

Result<> check_cuts_nobody_off(Engine& engine, const Topology& topology, std::span<const PortRef> cuts,
                               const NodeNameMap& names) {
  const Graph& graph = topology.graph;
  Loss links, trunks;
  std::vector<PortRef> cut_off;
  bool has_silent_end = false;
  for (const PortRef cut : cuts) {
    if (graph.port(cut).peer) {
      links.links.push_back(cut);
      if (is_trunk(graph, cut)) trunks.links.push_back(cut);
    } else if (graph.node(cut.node).is_linked(cut.port) && graph.node(cut.node).is_switch()) {
      IBX_TRY(check_hides_no_hosts(engine, graph, cut));
      has_silent_end = true;
    } else if (graph.node(cut.node).is_linked(cut.port)) {
      cut_off.push_back(graph.end_port(cut));
    }
  }
  const Graph working = without_idle_trunks(graph, links.links);
  if (!trunks.links.empty()) IBX_TRY(check_keeps_hosts(graph, cut_off_by(working, trunks), names));
  std::ranges::copy(cut_off_by(working, links), back_inserter(cut_off));
  return check_keeps_a_manager(engine, topology, cut_off, has_silent_end, names);
}

Result<> check_cuts_nobody_off(Engine& engine, Guid node_guid, PortNumber port, const NodeNameMap& names,
                               const Topology* topology) {
  const Topology discovered = topology == nullptr ? discover(engine, {.ask_for_fdr10 = false}) : Topology();
  const Topology& known = topology == nullptr ? discovered : *topology;
  const Graph& graph = known.graph;
  const std::optional<PortRef> found = graph.find(node_guid, port);
  if (!found || !graph.node(found->node).is_linked(port)) {
    return cannot_tell("a discovery of the fabric does not find it");
  }
  const PortRef cut = *found;
  return check_cuts_nobody_off(engine, known, {&cut, 1}, names);
}

}  // namespace ibx
