#include "trace/survey.h"

#include <algorithm>

#include "model/planes.h"
#include "routing/private_tables.h"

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

  void add(PortRef from, std::optional<PortRef> to, Lid lid) {
    TracedPath traced{from, to, lid, follow(from, to, lid)};
    const routing::Path& path = traced.path;
    ++survey_.routes;
    for (const routing::Hop& hop : path.hops) {
      std::vector<size_t>& by_port = routes_by_node_[hop.from.node];
      by_port.resize(graph_.node(hop.from.node).ports.size());
      ++by_port[hop.from.port];
    }
    if (path.end == PathEnd::unread_table) survey_.unread_blocks.emplace(path.at.node, UnicastTable::block_of(lid));
    if (path.end == PathEnd::delivered) {
      ++survey_.delivered;
    } else {
      const auto [place, is_new] = faults_.try_emplace(cause_of(traced), survey_.faults.size());
      if (is_new) survey_.faults.push_back({traced});
      ++survey_.faults[place->second].routes;
    }
    if (survey_.paths.size() < Survey::most_paths) survey_.paths.push_back(std::move(traced));
  }

  Survey finish() {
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
  Survey survey_;
};

}  // namespace

bool Survey::has_broken_path() const {
  return std::ranges::any_of(faults, [](const Fault& fault) { return fault.example.path.is_broken(); });
}

std::vector<PortRef> Survey::crossed_ports(const Graph& graph) const {
  std::set<PortRef> ports;
  for (const auto& [exit, count] : routes_by_exit) ports.insert({exit, graph.port(exit).peer.value_or(exit)});
  return {ports.begin(), ports.end()};
}

Survey survey_routes(const Snapshot& snapshot, std::span<const Host> hosts) {
  Surveyor surveyor(snapshot);
  for_each_route(hosts, [&](const Terminal& from, const Terminal& to, Lid lid) {
    surveyor.add_on_each_plane(from.port.value(), to.port, lid);
  });
  return surveyor.finish();
}

}  // namespace ibx::trace
