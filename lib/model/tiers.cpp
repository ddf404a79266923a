#include "model/tiers.h"

#include <algorithm>
#include <cstring>

#include "model/cables.h"
#include "model/naming/host_name.h"
#include "model/naming/names.h"

namespace ibx {
namespace {

std::vector<size_t> count_hosts(const Graph& graph) {
  std::vector<size_t> hosts(graph.size());
  for (const Node& node : graph.nodes()) {
    if (!is_host_adapter(node)) continue;
    for (const Port& port : node.ports) {
      if (port.peer && graph.node(port.peer->node).is_switch()) ++hosts[port.peer->node];
    }
  }
  return hosts;
}

std::vector<NodeIndex> find_leaves(const Graph& graph) {
  const auto hosts = count_hosts(graph);
  std::vector<NodeIndex> leaves;
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    if (hosts[index] == 0) continue;
    const auto much_fuller = [&](NodeIndex other) { return hosts[other] > 2 * hosts[index]; };
    if (std::ranges::count_if(neighbouring_switches(graph, index), much_fuller) < 2) leaves.push_back(index);
  }
  return leaves;
}

void climb_from(const Graph& graph, std::vector<NodeIndex> reached, std::vector<unsigned>& tiers) {
  for (const NodeIndex leaf : reached) tiers[leaf] = 1;
  for (size_t next = 0; next < reached.size(); ++next) {
    for (const NodeIndex above : neighbouring_switches(graph, reached[next])) {
      if (tiers[above] != 0) continue;
      tiers[above] = tiers[reached[next]] + 1;
      reached.push_back(above);
    }
  }
}

// By its distance from hosts, a leaf with no hosts of its own looks like a third tier. It is told apart by having the
// same spines as another leaf.
bool is_idle_leaf(const Graph& graph, NodeIndex index, const std::vector<unsigned>& tiers) {
  const auto spines = neighbouring_switches(graph, index);
  const auto has_the_same_spines = [&](NodeIndex leaf) {
    return tiers[leaf] == 1 && std::ranges::is_permutation(neighbouring_switches(graph, leaf), spines);
  };
  return spines.size() > 1 && std::ranges::any_of(neighbouring_switches(graph, spines.front()), has_the_same_spines);
}

}  // namespace

bool is_aggregation_node(const Node& node) {
  constexpr uint16_t aggregation_device_id = 0xcf09;
  return node.type() == NodeType::adapter && (node.info.get(NodeInfo::device_id) == aggregation_device_id ||
                                              node.description.text().ends_with("Aggregation Node"));
}

bool is_host_adapter(const Node& node) { return node.type() == NodeType::adapter && !is_aggregation_node(node); }

bool is_in_split_mode(const Node& node) {
  constexpr std::array<PortNumber, 4> twice_the_sockets{80, 81, 128, 129};
  return node.is_switch() && std::ranges::count(twice_the_sockets, node.port_count()) != 0;
}

std::vector<NodeIndex> neighbouring_switches(const Graph& graph, NodeIndex index) {
  std::vector<NodeIndex> found;
  for (const Port& port : graph.node(index).ports) {
    if (!port.peer || port.peer->node == index || !graph.node(port.peer->node).is_switch()) continue;
    if (std::ranges::count(found, port.peer->node) == 0 && !is_inside_chassis(graph, *port.peer)) {
      found.push_back(port.peer->node);
    }
  }
  return found;
}

std::vector<unsigned> find_tiers(const Graph& graph) {
  std::vector<unsigned> tiers(graph.size());
  climb_from(graph, find_leaves(graph), tiers);
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    if (tiers[index] == 0 && graph.node(index).is_switch()) climb_from(graph, {index}, tiers);  // no host in reach
  }
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    if (tiers[index] == 3 && is_idle_leaf(graph, index, tiers)) tiers[index] = 1;
  }
  return tiers;
}

std::string short_name_of(const Node& node, const NodeNameMap& names) {
  return short_switch_name(name_of(node, names));
}

bool naturally_before(const std::string& a, const std::string& b) { return strverscmp(a.c_str(), b.c_str()) < 0; }

}  // namespace ibx
