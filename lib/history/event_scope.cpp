#include "history/event_scope.h"

#include <algorithm>

#include "model/naming/host_name.h"
#include "model/naming/names.h"

namespace ibx::history {

void EventScope::add_absent(const check::PlaceEnd& node) { nodes_.insert(key_of(node).first); }

void EventScope::add_nodes(const Graph& graph, std::span<const NodeIndex> nodes, const NodeNameMap& names) {
  std::map<NodeIndex, std::set<std::string>> hosts_by_leaf;
  for (const NodeIndex index : nodes) {
    const Node& node = graph.node(index);
    nodes_.insert(node.guid());
    if (node.is_switch()) continue;
    const auto adapter = adapter_name_of(node, names);
    if (adapter) adapter_names_.insert(name_of(node, names));
    for (const Port& port : node.ports) {
      if (!port.peer) continue;
      const Guid leaf = graph.node(port.peer->node).guid();
      on_the_way_.insert({{leaf, 0}, {leaf, port.peer->port}});
      hosts_by_leaf[port.peer->node].insert(adapter ? adapter->host : to_string(node.guid()));
    }
  }
  for (const auto& [leaf, hosts] : hosts_by_leaf) {
    std::vector<NodeIndex> others;
    for (const auto& [other, its_hosts] : hosts_by_leaf) {
      // The rails of one host do not talk to each other.
      if (other > leaf && (hosts.size() > 1 || its_hosts != hosts)) others.push_back(other);
    }
    if (!others.empty()) add_paths(graph, leaf, others);
  }
}

void EventScope::add_paths(const Graph& graph, NodeIndex from, std::span<const NodeIndex> to) {
  constexpr unsigned unreached = UINT32_MAX;
  std::vector<unsigned> hops(graph.size(), unreached);
  std::vector<NodeIndex> order{from};
  hops[from] = 0;
  for (size_t at = 0; at < order.size(); ++at) {
    const NodeIndex node = order[at];
    for (const Port& port : graph.node(node).ports) {
      if (!port.peer || !graph.node(port.peer->node).is_switch() || hops[port.peer->node] != unreached) continue;
      hops[order.emplace_back(port.peer->node)] = hops[node] + 1;
    }
  }
  // Back from the far leaves, over each cable that leads one hop nearer.
  std::vector<bool> is_passed(graph.size());
  for (const NodeIndex leaf : to) is_passed[leaf] = true;
  for (auto node = order.rbegin(); *node != from; ++node) {
    for (const Port& port : is_passed[*node] ? graph.node(*node).ports : std::span<const Port>()) {
      if (!port.peer || hops[port.peer->node] != hops[*node] - 1) continue;
      is_passed[port.peer->node] = true;
      const Guid nearer = graph.node(port.peer->node).guid();
      const PortNumber own_port = graph.port(*port.peer).peer.value_or(PortRef()).port;
      on_the_way_.insert({{nearer, 0}, {nearer, port.peer->port}, {graph.node(*node).guid(), own_port}});
    }
  }
}

bool EventScope::is_chosen(const check::PlaceEnd& end) const {
  return nodes_.contains(key_of(end).first) || (end.name && adapter_names_.contains(*end.name));
}

bool EventScope::covers(const check::Place& place) const {
  const auto ends = check::ends_of({&place, 1});
  const auto is_passed = [this](const check::PlaceEnd* end) { return on_the_way_.contains(key_of(*end)); };
  if (std::ranges::any_of(ends, [this](const check::PlaceEnd* end) { return is_chosen(*end); })) return true;
  const bool is_trunk = ends.size() == 2 && !ends.front()->port;
  return is_trunk ? std::ranges::all_of(ends, is_passed) : std::ranges::any_of(ends, is_passed);
}

bool EventScope::covers(const check::Finding& finding) const {
  const auto is_covered = [this](const check::Place& place) { return covers(place); };
  return facts_of(finding.kind).concerns == check::Concerns::every_node ||
         std::ranges::any_of(finding.subject, is_covered) || std::ranges::any_of(finding.places, is_covered) ||
         std::ranges::any_of(finding.held_back, [this](const check::PlaceEnd& end) { return is_chosen(end); }) ||
         std::ranges::any_of(finding.cuts_off, [this](const check::PlaceEnd& end) { return is_chosen(end); });
}

}  // namespace ibx::history
