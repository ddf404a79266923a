#include "routing/credit_loops.h"

#include <algorithm>
#include <unordered_set>

#include "routing/digraph.h"

namespace ibx::routing {
namespace {

// The link by which packets come in at this port, if it is from a switch.
std::optional<ChannelIndex> channel_into(const Mesh& mesh, SwitchIndex at, PortNumber in) {
  const Channel& back = mesh.channels[mesh.channel_at(at, in)];
  return back.leads == Channel::Leads::to_switch ? std::optional(mesh.channel_at(back.to, back.far_port))
                                                 : std::nullopt;
}

Digraph digraph_of(const Mesh& mesh, const NextPorts& next_ports) {
  Digraph graph(mesh.channels.size());
  for (ChannelIndex index = 0; index < graph.size(); ++index) {
    if (next_ports[index].none()) continue;
    const Mesh::Switch& next = mesh.switches[mesh.channels[index].to];
    graph[index].reserve(next_ports[index].count());
    for (unsigned port = 1; port <= next.port_count; ++port) {
      if (next_ports[index][port]) graph[index].push_back(next.first_channel + port);
    }
  }
  return graph;
}

// Who waits for whom, among the lanes of the links that lie on a cycle.
class LaneGraph {
 public:
  LaneGraph(const Mesh& mesh, const LinkCycles& cycles, const Lanes& lanes);

  void add_paths_to(const Terminal& to, Lid lid);
  void add_tree(const MulticastTree& tree);
  // The loops that are certain, and then any others that unknown lanes leave possible.
  [[nodiscard]] std::vector<CreditLoop> loops() const;

 private:
  static constexpr uint8_t sl_count = SlToVlTable::entries;
  static constexpr uint8_t dropped = 15, unknown = 16;
  // A link has a vertex for each lane. Two more stand for any lane, on the way in and on the way out.
  static constexpr Vertex any_in = 16, any_out = 17, per_link = 18;
  using Edges = std::unordered_set<uint64_t>;

  [[nodiscard]] uint8_t lane_for(PortNumber in, ChannelIndex out, uint8_t sl) const;
  [[nodiscard]] std::vector<ChannelIndex> route_from(SwitchIndex at, const Terminal& to, Lid lid) const;
  void add_wait(Edges& edges, ChannelIndex from, uint8_t from_lane, ChannelIndex to, uint8_t to_lane);
  void add_loops(const Digraph& graph, bool is_certain, std::vector<CreditLoop>& found, std::vector<bool>& taken) const;
  // The SLs in the set. For an empty set it gives `sl_count`, which stands for an unknown SL.
  static std::vector<uint8_t> sls_in(SlSet set);

  const Mesh& mesh_;
  const LinkCycles& cycles_;
  const Lanes& lanes_;
  std::vector<ChannelIndex> links_;   // those on a cycle
  std::vector<Vertex> first_vertex_;  // by channel
  std::vector<std::vector<const Terminal*>> hosts_at_;
  Edges unicast_, multicast_, doubtful_;
};

LaneGraph::LaneGraph(const Mesh& mesh, const LinkCycles& cycles, const Lanes& lanes)
    : mesh_(mesh),
      cycles_(cycles),
      lanes_(lanes),
      first_vertex_(mesh.channels.size()),
      hosts_at_(mesh.switches.size()) {
  for (ChannelIndex index = 0; index < mesh.channels.size(); ++index) {
    first_vertex_[index] = static_cast<Vertex>(links_.size()) * per_link;
    if (cycles.is_on_cycle[index]) links_.push_back(index);
  }
  for (const Terminal& terminal : mesh.terminals) {
    if (terminal.is_host) hosts_at_[terminal.at].push_back(&terminal);
  }
}

std::vector<uint8_t> LaneGraph::sls_in(SlSet set) {
  std::vector<uint8_t> sls;
  for (uint8_t sl = 0; sl < sl_count; ++sl) {
    if (((set >> sl) & 1) != 0) sls.push_back(sl);
  }
  return sls.empty() ? std::vector{sl_count} : sls;
}

uint8_t LaneGraph::lane_for(PortNumber in, ChannelIndex out, uint8_t sl) const {
  if (sl == sl_count || !cycles_.is_on_cycle[out]) return unknown;
  const PortRef exit = mesh_.port_of(out);
  const auto table = lanes_.sl_to_vl.find({exit.node, in, exit.port});
  return table == lanes_.sl_to_vl.end() ? unknown : table->second.at(sl);
}

void LaneGraph::add_wait(Edges& edges, ChannelIndex from, uint8_t from_lane, ChannelIndex to, uint8_t to_lane) {
  if (!cycles_.is_on_cycle[from] || !cycles_.is_on_cycle[to] || from_lane == dropped || to_lane == dropped) return;
  const uint64_t tail = first_vertex_[from] + (from_lane == unknown ? any_out : from_lane);
  const uint64_t head = first_vertex_[to] + (to_lane == unknown ? any_in : to_lane);
  (from_lane == unknown || to_lane == unknown ? doubtful_ : edges).insert(tail << 32 | head);
}

// The links between switches; empty if the packet does not arrive.
std::vector<ChannelIndex> LaneGraph::route_from(SwitchIndex at, const Terminal& to, Lid lid) const {
  std::vector<ChannelIndex> route;
  for (auto exit = mesh_.exit_for(at, lid); exit && route.size() < mesh_.switches.size();) {
    const Channel& channel = mesh_.channels[*exit];
    if (channel.leads == Channel::Leads::to_end_port && channel.end == to.port) return route;
    if (channel.leads != Channel::Leads::to_switch) break;
    route.push_back(*exit);
    exit = mesh_.exit_for(channel.to, lid);
  }
  return {};
}

void LaneGraph::add_paths_to(const Terminal& to, Lid lid) {
  for (SwitchIndex at = 0; at < hosts_at_.size(); ++at) {
    if (hosts_at_[at].empty() || mesh_.switches[at].plane != mesh_.plane_of(to)) continue;
    const std::vector<ChannelIndex> route = route_from(at, to, lid);
    if (route.size() < 2) continue;
    // Hosts of one switch differ only in their SL and their first lane.
    std::set<std::pair<uint8_t, uint8_t>> starts;
    for (const Terminal* from : hosts_at_[at]) {
      const auto known = lanes_.path_sls.find(from->port);
      const bool is_listed = known != lanes_.path_sls.end() && raw(lid) < known->second.size();
      for (const uint8_t sl : sls_in(is_listed ? known->second[raw(lid)] : 0)) {
        starts.emplace(sl, lane_for(from->entry, route.front(), sl));
      }
    }
    for (auto [sl, lane] : starts) {
      for (size_t hop = 1; hop < route.size() && lane != dropped; ++hop) {
        const uint8_t next_lane = lane_for(mesh_.channels[route[hop - 1]].far_port, route[hop], sl);
        add_wait(unicast_, route[hop - 1], lane, route[hop], next_lane);
        lane = next_lane;
      }
    }
  }
}

void LaneGraph::add_tree(const MulticastTree& tree) {
  std::vector<std::pair<PortNumber, ChannelIndex>> turns;
  for_each_turn(mesh_, tree, [&](SwitchIndex at, PortNumber in, PortNumber out) {
    if (cycles_.is_on_cycle[mesh_.channel_at(at, out)]) turns.emplace_back(in, mesh_.channel_at(at, out));
  });
  const auto known = lanes_.group_sls.find(tree.mlid);
  for (const uint8_t sl : sls_in(known != lanes_.group_sls.end() ? known->second : 0)) {
    std::map<ChannelIndex, std::set<uint8_t>> used;
    for (const auto& [in, out] : turns) used[out].insert(lane_for(in, out, sl));
    for (const auto& [in, out] : turns) {
      const auto before = channel_into(mesh_, mesh_.channels[out].from, in);
      if (!before) continue;
      for (const uint8_t lane : used[*before]) add_wait(multicast_, *before, lane, out, lane_for(in, out, sl));
    }
  }
}

std::vector<CreditLoop> LaneGraph::loops() const {
  Digraph graph(links_.size() * per_link);
  std::vector<CreditLoop> found;
  std::vector<bool> taken(links_.size());
  const auto add = [&graph](const Edges& edges) {
    for (const uint64_t edge : edges) graph[edge >> 32].push_back(static_cast<Vertex>(edge));
    for (std::vector<Vertex>& heads : graph) std::ranges::sort(heads);
  };
  add(unicast_);
  add_loops(graph, true, found, taken);
  const size_t of_unicast = found.size();
  add(multicast_);
  add_loops(graph, true, found, taken);
  for (size_t index = of_unicast; index < found.size(); ++index) found[index].needs_multicast = true;

  add(doubtful_);
  for (Vertex first = 0; first < graph.size(); first += per_link) {
    for (Vertex lane = 0; lane < dropped; ++lane) {
      graph[first + any_in].push_back(first + lane);
      graph[first + lane].push_back(first + any_out);
    }
  }
  add_loops(graph, false, found, taken);
  return found;
}

// The same links often loop on several lanes, which is one thing to mend.
void LaneGraph::add_loops(const Digraph& graph, bool is_certain, std::vector<CreditLoop>& found,
                          std::vector<bool>& taken) const {
  for (const std::vector<Vertex>& part : cyclic_parts(graph)) {
    if (std::ranges::any_of(part, [&](Vertex vertex) { return taken[vertex / per_link]; })) continue;
    CreditLoop& loop = found.emplace_back();
    for (const Vertex vertex : cycle_in(graph, part)) {
      if (vertex % per_link >= any_in) continue;
      loop.exits.push_back(mesh_.port_of(links_[vertex / per_link]));
      if (is_certain) loop.lanes.push_back(static_cast<uint8_t>(vertex % per_link));
    }
    for (const Vertex vertex : part) {
      if (!taken[vertex / per_link]) ++loop.links_involved;
      taken[vertex / per_link] = true;
    }
  }
}

}  // namespace

LinkCycles find_link_cycles(const Mesh& mesh, const NextPorts& unicast, std::span<const MulticastTree> trees) {
  NextPorts both = unicast;
  for (const MulticastTree& tree : trees) {
    for_each_turn(mesh, tree, [&](SwitchIndex at, PortNumber in, PortNumber out) {
      if (const auto before = channel_into(mesh, at, in)) both[*before].set(out);
    });
  }
  LinkCycles cycles{.is_on_cycle = std::vector<bool>(mesh.channels.size())};
  const Digraph graph = digraph_of(mesh, both);
  const auto parts = cyclic_parts(graph);
  if (parts.empty()) return cycles;

  const Digraph unicast_graph = digraph_of(mesh, unicast);
  const auto unicast_parts = cyclic_parts(unicast_graph);
  for (const std::vector<Vertex>& part : parts) {
    const auto inner = std::ranges::find_if(
        unicast_parts, [&](const std::vector<Vertex>& one) { return std::ranges::binary_search(part, one.front()); });
    CreditLoop loop{.links_involved = part.size(), .needs_multicast = inner == unicast_parts.end()};
    for (const Vertex link : loop.needs_multicast ? cycle_in(graph, part) : cycle_in(unicast_graph, *inner)) {
      loop.exits.push_back(mesh.port_of(link));
    }
    cycles.loops.push_back(std::move(loop));
    for (const Vertex link : part) cycles.is_on_cycle[link] = true;
  }
  return cycles;
}

std::vector<CreditLoop> find_credit_loops(const Mesh& mesh, const LinkCycles& cycles, const Lanes& lanes,
                                          std::span<const MulticastTree> trees) {
  if (cycles.loops.empty() || lanes.path_sls.empty()) return cycles.loops;
  LaneGraph graph(mesh, cycles, lanes);
  for (const Terminal& to : mesh.terminals) {
    for (unsigned offset = 0; to.is_host && offset < to.lid_count; ++offset) {
      graph.add_paths_to(to, static_cast<Lid>(raw(to.lid) + offset));
    }
  }
  for (const MulticastTree& tree : trees) graph.add_tree(tree);
  return graph.loops();
}

}  // namespace ibx::routing
