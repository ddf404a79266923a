#include "node/port_plan.h"

#include <algorithm>
#include <set>

#include "model/cables.h"
#include "model/tiers.h"

namespace ibx {
namespace {

using RoutesByNode = std::vector<std::optional<Route>>;

RoutesByNode routes_in(const Graph& graph) {
  RoutesByNode routes(graph.size());
  const auto keep_first = [&routes](const Arrival& arrival) {
    if (arrival.first) routes[arrival.at.node] = arrival.route;
  };
  walk_breadth_first(graph, keep_first, false);
  return routes;
}

bool is_own_link(const Graph& graph, PortRef port) {
  return port == graph.origin() || graph.port(port).peer == graph.origin();
}

bool has_hosts(const Graph& graph, const Node& node) {
  return std::ranges::any_of(
      node.ports, [&graph](const Port& port) { return port.peer && is_host_adapter(graph.node(port.peer->node)); });
}

}  // namespace

std::vector<PortStep> plan_taking_down(const Graph& graph, std::span<const PortRef> ports) {
  Graph rest = graph;
  for (const PortRef port : ports) {
    if (rest.port(port).peer && !is_own_link(graph, port)) rest.disconnect(port);
  }
  const RoutesByNode before = routes_in(graph), after = routes_in(rest);
  std::vector<PortStep> stranded, lasting, own;
  std::set<PortRef> planned;
  for (const PortRef port : ports) {
    const PortRef far = graph.port(port).peer.value_or(port);
    if (!planned.insert(std::min(port, far)).second) continue;
    // An adapter answers for a port only through that port.
    const auto lasts = [&](PortRef end) {
      return after[end.node] && (graph.node(end.node).is_switch() || far == port);
    };
    if (is_own_link(graph, port)) {
      own.push_back({port, graph.origin(), Route()});
    } else if (lasts(port) || lasts(far)) {
      const PortRef used = lasts(port) ? port : far;
      lasting.push_back({port, used, after[used.node].value()});
    } else {
      const auto rank = [&](PortRef end) {
        return std::pair(!graph.node(end.node).is_switch(), before[end.node] ? before[end.node]->hops() : SIZE_MAX);
      };
      const PortRef used = std::ranges::min(port, far, {}, rank);
      stranded.push_back({port, used, before[used.node].value_or(graph.node(used.node).route)});
    }
  }
  // Farthest first: the route to a node uses only links that are nearer, and those are still up then.
  std::ranges::stable_sort(stranded, std::greater(), [](const PortStep& step) { return step.route.hops(); });
  std::vector<PortStep> steps = std::move(stranded);
  steps.insert(steps.end(), lasting.begin(), lasting.end());
  steps.insert(steps.end(), own.begin(), own.end());
  return steps;
}

std::vector<PortRef> trunks_of(const Graph& graph, NodeIndex node) {
  std::vector<PortRef> trunks;
  for (unsigned number = 1; number <= graph.node(node).port_count(); ++number) {
    const PortRef port{node, static_cast<PortNumber>(number)};
    const std::optional<PortRef> peer = graph.port(port).peer;
    if (peer && graph.node(peer->node).is_switch() && !is_inside_chassis(graph, port)) trunks.push_back(port);
  }
  return trunks;
}

bool is_disabled_trunk(const Graph& graph, PortRef port) {
  const std::optional<PortInfo>& info = graph.port(port).info;
  if (!info || info->get(PortInfo::physical_state) != PhysicalState::disabled) return false;
  if (!has_hosts(graph, graph.node(port.node))) return true;
  size_t trunks = 0, others = 0;
  for (const Node& node : graph.nodes()) {
    if (!node.is_switch() || port.port > node.port_count() || !has_hosts(graph, node)) continue;
    if (const auto& peer = node.ports[port.port].peer) ++(graph.node(peer->node).is_switch() ? trunks : others);
  }
  return trunks > others;
}

}  // namespace ibx
