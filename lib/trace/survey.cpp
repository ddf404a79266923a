#include "trace/survey.h"

#include <algorithm>
#include <unordered_map>

#include "model/planes.h"
#include "routing/private_tables.h"
#include "routing/shortest_paths.h"

namespace ibx::trace {
namespace {

using routing::PathEnd;

class Surveyor {
 public:
  explicit Surveyor(const Snapshot& snapshot) : snapshot_(snapshot), routes_by_node_(graph_.size()) {}

  void add_on_each_plane(PortRef from, std::optional<PortRef> to, Lid lid) {
    if (graph_.node(from.node).port_count() == 1) return add(from, to, lid);
    for (const PortRef plane : ports_towards(graph_, planes_, from, to)) add(plane, to, lid);
  }

  // A large job has half a million routes. Those from one leaf to one LID differ only in their first cable, so beyond
  // the paths that are kept they are counted, and followed once.
  void add(PortRef from, std::optional<PortRef> to, Lid lid) {
    const bool has_lid = to && is_unicast(lid) && graph_.node(to->node).is_addressed(to->port);
    const bool can_wait = survey_.paths.size() == Survey::most_paths && has_lid && to->node != from.node;
    const std::optional<uint32_t> group = can_wait ? group_of(from) : std::nullopt;
    if (!group) return add_routes({from, to, lid, follow(from, to, lid)}, 1, 0);
    count_exit(from, 1);
    const uint64_t key = uint64_t{*group} << 40 | uint64_t{to->node} << 16 | raw(lid);
    const auto [place, is_new] = batch_places_.try_emplace(key, batches_.size());
    if (is_new) batches_.push_back({from, *to, lid});
    ++batches_[place->second].routes;
  }

  Survey finish() {
    for (const auto& [from, to, lid, routes] : batches_) add_routes({from, to, lid, follow(from, to, lid)}, routes, 1);
    survey_.adaptive_exits = routing::exits_on_shortest_paths(graph_, adaptive_pairs_);
    for (NodeIndex node = 0; node < graph_.size(); ++node) {
      for (size_t port = 0; port < routes_by_node_[node].size(); ++port) {
        const size_t routes = routes_by_node_[node][port];
        if (routes != 0) survey_.routes_by_exit[{node, static_cast<PortNumber>(port)}] = routes;
      }
    }
    return std::move(survey_);
  }

 private:
  using Cause = std::tuple<PathEnd, PortRef, PortRef>;

  struct Batch {
    PortRef from, to;
    Lid lid;
    size_t routes = 0;
  };

  // The same for adapters' ports that have a working link to one switch, and the same P_Keys. None for other ports.
  std::optional<uint32_t> group_of(PortRef from) {
    const auto [known, is_new] = groups_.try_emplace(uint64_t{from.node} << 8 | from.port);
    if (!is_new) return known->second;
    const std::optional<PortRef> leaf = graph_.port(from).peer;
    if (graph_.node(from.node).is_switch() || !leaf || !graph_.node(leaf->node).is_switch()) return std::nullopt;
    if (routing::passes_only_smps(graph_.port(from)) || routing::passes_only_smps(graph_.port(*leaf)))
      return std::nullopt;
    const auto pkeys = pkeys_of(from) != nullptr ? std::optional(pkeys_of(from)->pkeys) : std::nullopt;
    known->second = group_numbers_.try_emplace({leaf->node, pkeys}, group_numbers_.size()).first->second;
    return known->second;
  }

  void count_exit(PortRef exit, size_t routes) {
    std::vector<size_t>& by_port = routes_by_node_[exit.node];
    if (by_port.empty()) by_port.resize(graph_.node(exit.node).ports.size());
    by_port[exit.port] += routes;
  }

  void add_routes(TracedPath traced, size_t routes, size_t counted_hops) {
    const routing::Path& path = traced.path;
    survey_.routes += routes;
    for (const routing::Hop& hop : std::span(path.hops).subspan(counted_hops)) count_exit(hop.from, routes);
    if (path.end == PathEnd::unread_table)
      survey_.unread_blocks.emplace(path.at.node, UnicastTable::block_of(traced.lid));
    if (path.end == PathEnd::delivered) {
      survey_.delivered += routes;
      note_adaptive_routing(path);
    } else {
      const auto [place, is_new] = faults_.try_emplace(cause_of(traced), survey_.faults.size());
      if (is_new) survey_.faults.push_back({traced});
      survey_.faults[place->second].routes += routes;
    }
    if (survey_.paths.size() < Survey::most_paths) survey_.paths.push_back(std::move(traced));
  }

  // A switch that did not say may well route adaptively.
  void note_adaptive_routing(const routing::Path& path) {
    std::optional<NodeIndex> first;
    for (const routing::Hop& hop : path.hops) {
      const SwitchTables* own = snapshot_.tables.value().find(hop.from.node);
      if (!first && own != nullptr && own->adaptive_routing != false) first = hop.from.node;
    }
    if (first)
      adaptive_pairs_[graph_.node(path.at.node).is_switch() ? path.at.node : path.hops.back().from.node].insert(*first);
  }

  [[nodiscard]] const PKeyTable* pkeys_of(PortRef end) const {
    return snapshot_.partitions ? snapshot_.partitions->find(graph_.end_port(end)) : nullptr;
  }

  bool may_use_private_tables(NodeIndex node) {
    const SwitchTables* own = snapshot_.tables.value().find(node);
    if (own == nullptr || !routing::may_use_private_tables(*own)) return false;
    if (!needs_private_tables_) needs_private_tables_ = routing::needs_private_tables(graph_);
    return *needs_private_tables_;
  }

  void stop_at_private_tables(routing::Path& path) {
    const auto hidden = std::ranges::find_if(
        path.hops, [this](const routing::Hop& hop) { return may_use_private_tables(hop.from.node); });
    const NodeIndex last = hidden != path.hops.end() ? hidden->from.node : path.at.node;
    if (hidden == path.hops.end() && (!path.is_broken() || !may_use_private_tables(last))) return;
    path = {{path.hops.begin(), hidden}, PathEnd::private_table, {last, 0}};
  }

  routing::Path follow(PortRef from, std::optional<PortRef> to, Lid lid) {
    if (to && !graph_.node(to->node).is_addressed(to->port)) return {{}, PathEnd::unknown_link, *to};
    if (to && !is_unicast(lid)) return {{}, PathEnd::no_lid, *to};
    routing::Path path = routing::follow_tables(graph_, snapshot_.tables.value(), from, lid);
    stop_at_private_tables(path);
    if (path.end != PathEnd::delivered || !to) return path;
    const PKeyTable *own = pkeys_of(from), *far = pkeys_of(*to);
    if (graph_.end_port(path.at) != *to) {
      path.end = PathEnd::wrong_host;  // it has the same LID
    } else if (own != nullptr && far != nullptr && !routing::can_talk(own->pkeys, far->pkeys)) {
      path.end = PathEnd::no_partition;
    }
    return path;
  }

  Cause cause_of(const TracedPath& traced) {
    const routing::Path& path = traced.path;
    if (path.end == PathEnd::no_partition) {
      const PortRef a = first_with_pkeys_of(graph_.end_port(traced.from)),
                    b = first_with_pkeys_of(graph_.end_port(path.at));
      return {path.end, std::min(a, b), std::max(a, b)};
    }
    if (path.end == PathEnd::loop) {  // wherever a route enters it
      const auto first = std::ranges::find(path.hops, path.at.node, [](const auto& hop) { return hop.from.node; });
      return {path.end, std::ranges::min_element(first, path.hops.end(), {}, &routing::Hop::from)->from, {}};
    }
    if (path.end == PathEnd::inactive_link) {  // in either direction
      return {path.end, std::min(path.at, graph_.port(path.at).peer.value_or(path.at)), {}};
    }
    return {path.end, path.at, {}};
  }

  PortRef first_with_pkeys_of(PortRef end) { return by_pkeys_.try_emplace(pkeys_of(end)->pkeys, end).first->second; }

  const Snapshot& snapshot_;
  const Graph& graph_ = snapshot_.graph();
  std::vector<Plane> planes_ = find_planes(graph_);
  std::optional<bool> needs_private_tables_;  // worked out on first use
  std::vector<std::vector<size_t>> routes_by_node_;
  std::map<Cause, size_t> faults_;
  std::map<std::vector<uint16_t>, PortRef> by_pkeys_;
  std::unordered_map<uint64_t, std::optional<uint32_t>> groups_;  // by port
  std::map<std::pair<NodeIndex, std::optional<std::vector<uint16_t>>>, uint32_t> group_numbers_;
  std::unordered_map<uint64_t, size_t> batch_places_;  // by group, destination and LID
  std::vector<Batch> batches_;
  routing::SwitchPairs adaptive_pairs_;
  Survey survey_;
};

}  // namespace

bool Survey::has_broken_path() const {
  return std::ranges::any_of(faults, [](const Fault& fault) { return fault.example.path.is_broken(); });
}

std::vector<PortRef> Survey::crossed_ports(const Graph& graph) const {
  std::set<PortRef> ports;
  for (const auto& [exit, count] : routes_by_exit) ports.insert({exit, graph.port(exit).peer.value_or(exit)});
  for (const PortRef exit : adaptive_exits) ports.insert({exit, graph.port(exit).peer.value()});
  return {ports.begin(), ports.end()};
}

Survey survey_routes(const Snapshot& snapshot, std::span<const SelectedHost> hosts) {
  Surveyor surveyor(snapshot);
  for_each_route(hosts, [&](const RouteEnd& from, const RouteEnd& to, Lid lid) {
    surveyor.add_on_each_plane(from.port.value(), to.port, lid);
  });
  return surveyor.finish();
}

}  // namespace ibx::trace
