// Links that go down during the walk: each is named once, and routes go round it where the fabric has another way.
#include <algorithm>
#include <queue>
#include <tuple>

#include "collect/discovery_walk.h"

namespace ibx {
namespace {

// After so many losses a link counts as down, so that a flapping link cannot keep the walk from ending.
constexpr unsigned most_losses_of_a_link = 4;

}  // namespace

void DiscoveryWalk::update_port(PortRef port, PortInfo info) {
  Port& end = graph_.port(port);
  const bool was_up = end.link_up() || end.peer;
  const bool was_active = end.is_active();
  end.info = info.set(PortInfo::m_key, 0);
  if (port.port == 0 || !leads_on(port)) return;
  if (!end.link_up()) {
    if (was_up) lose_link(port);
  } else if (change_at_.contains(port) || (was_active && !end.is_active())) {
    // A link that has trained again stays in Init until the subnet manager's next sweep.
    note_change(port).came_back = true;
  }
}

DiscoveryWalk::LinkChange& DiscoveryWalk::note_change(PortRef port) {
  const std::optional<PortRef> far = graph_.port(port).peer;
  auto known = change_at_.find(port);
  if (known == change_at_.end() && far) known = change_at_.find(*far);
  const size_t index = known != change_at_.end() ? known->second : changes_.size();
  if (index == changes_.size()) {
    changes_.push_back({port});
    routes_are_stale_ = true;
  }
  LinkChange& change = changes_[index];
  change_at_[port] = index;
  if (far) change_at_[*far] = index;
  if (far && !change.far) change.far = change.near == port ? *far : port;
  return change;
}

void DiscoveryWalk::lose_link(PortRef port) {
  const bool may_return = ++note_change(port).losses < most_losses_of_a_link;
  const PortRef far = graph_.port(port).peer.value_or(port);
  graph_.disconnect(port);
  if (far != port) graph_.port(far).info.reset();
  for (const PortRef end : {port, far}) {
    set_trusted(end, false);
    if (may_return && leads_on(end)) to_revisit_.insert(end);
  }
  const auto is_this_link = [&](const AssumedLink& link) { return link.from == port || link.from == far; };
  std::erase_if(to_audit_, is_this_link);
  std::erase_if(held_links_, is_this_link);
  routes_are_stale_ = true;
}

void DiscoveryWalk::revisit_lost_links() {
  for (const PortRef port : std::exchange(to_revisit_, {})) {
    send(read_of<PortInfo>(port, port.port, [this, port](const PortInfo& info) { on_port_info(port, info); }));
  }
}

// How much routes should avoid the link at this port. Worst is a link that changed, then a switch that fell silent,
// then a link by which a switch did not answer.
unsigned DiscoveryWalk::penalty_of(PortRef exit) const {
  const PortRef entry = graph_.port(exit).peer.value_or(exit);
  const auto failed = failed_entries_.find(entry.node);
  return (change_at_.contains(exit) || change_at_.contains(entry) ? 16 : 0) +
         (silent_switches_.contains(exit.node) ? 4 : 0) +
         (failed != failed_entries_.end() && failed->second == exit ? 1 : 0);
}

// Gives each node the route with the lowest penalty, and finds those that have none. Returns the ports that routes
// leave by.
std::set<PortRef> DiscoveryWalk::choose_routes(bool keep_working_ones) {
  using Step = std::tuple<unsigned, bool, size_t, PortRef>;  // penalty, whether the route is new, hops, exit
  std::priority_queue<Step, std::vector<Step>, std::greater<>> steps;
  std::vector<bool> reached(graph_.size());
  const auto reach = [&](NodeIndex index, unsigned penalty) {
    reached[index] = true;
    for (size_t number = 1; number < graph_.node(index).ports.size(); ++number) {
      const PortRef exit{index, static_cast<PortNumber>(number)};
      const std::optional<PortRef> peer = graph_.port(exit).peer;
      const std::optional<Route> route = peer && leads_on(exit) ? route_through(exit) : std::nullopt;
      if (!route) continue;
      const bool is_new = keep_working_ones && *route != graph_.node(peer->node).route;
      steps.emplace(penalty + penalty_of(exit), is_new, route->hops(), exit);
    }
  };
  std::set<PortRef> used;
  reach(graph_.origin().node, 0);
  while (!steps.empty()) {
    const auto [penalty, is_new, hops, exit] = steps.top();
    steps.pop();
    const PortRef entry = graph_.port(exit).peer.value();
    if (reached[entry.node]) continue;
    graph_.node(entry.node).route = route_through(exit).value();
    // Routes now run over this link, so the audit must not take it away.
    for (const PortRef end : {exit, entry}) set_trusted(end, false);
    used.insert(exit);
    reach(entry.node, penalty);
  }
  cut_off_.clear();
  for (NodeIndex index = 0; index < graph_.size(); ++index) {
    if (!reached[index]) cut_off_.insert(index);
  }
  return used;
}

// Contradictory answers can leave a port that is up with neither a peer nor a failure. It is probed once more, and then
// reported.
void DiscoveryWalk::probe_unexplained_ports() {
  if (stopped_growing_) return;
  std::set<PortRef> explained(out_of_reach_.begin(), out_of_reach_.end());
  for (const Failure& failure : result_.failures) {
    if (failure.behind) explained.insert(*failure.behind);
  }
  for (NodeIndex index = 0; index < graph_.size(); ++index) {
    for (size_t number = 1; number < graph_.node(index).ports.size(); ++number) {
      const PortRef exit{index, static_cast<PortNumber>(number)};
      if (graph_.port(exit).peer || !graph_.port(exit).link_up() || !leads_on(exit)) continue;
      if (cut_off_.contains(index) || explained.contains(exit)) continue;
      if (probed_again_.insert(exit).second) {
        to_probe_.push_back(exit);
      } else if (!change_at_.contains(exit)) {
        result_.failures.push_back({.kind = Kind::unreachable,
                                    .behind = exit,
                                    .route = route_through(exit).value_or(Route()),
                                    .attribute = std::string(NodeInfo::attribute_name),
                                    .reason = "not known, because the answers from there keep changing"});
      }
    }
  }
}

// Disconnects the nodes that are cut off, and returns the links with a penalty that no route needs.
std::vector<Link> DiscoveryWalk::settle_routes() {
  // If a switch answered by no link at all, the switch is at fault and not the link that was tried first.
  for (const Failure& failure : result_.failures) {
    if (failure.node) failed_entries_.erase(*failure.node);
  }
  if (changes_.empty() && silent_switches_.empty() && failed_entries_.empty() && cut_off_.empty()) return {};
  const std::set<PortRef> used = choose_routes(false);
  std::vector<Link> avoided;
  for (const Link& link : graph_.links()) {
    if (!cut_off_.contains(link.a.node) && !cut_off_.contains(link.b.node)) {
      const bool is_used = used.contains(link.a) || used.contains(link.b);
      if (!is_used && penalty_of(link.a) + penalty_of(link.b) > 0) avoided.push_back(link);
      continue;
    }
    graph_.disconnect(link.a);
    for (const PortRef end : {link.a, link.b}) {
      if (!leads_on(end)) graph_.port(end) = {};
      if (leads_on(end) && !cut_off_.contains(end.node)) out_of_reach_.push_back(end);
    }
  }
  return avoided;
}

void DiscoveryWalk::note_changed_links() {
  std::set<PortRef> named;
  for (LinkChange change : changes_) {
    if (!change.far) change.far = graph_.port(change.near).peer;
    if (change.far && cut_off_.contains(change.near.node)) std::swap(change.near, *change.far);
    // Each end may have been seen to go down before the cable between them was known.
    if (!named.insert(change.near).second) continue;
    Failure failure{
        .kind = Kind::link_changed,
        .behind = change.near,
        .route = route_through(change.near).value_or(Route()),
        .attribute = std::string(PortInfo::attribute_name),
        .reason = change.came_back ? "went down and came back during discovery" : "went down during discovery"};
    if (change.far) {
      named.insert(*change.far);
      const Node& far = graph_.node(change.far->node);
      failure.far_end = {far.guid(), change.far->port,
                         far.description_unread ? std::nullopt : std::optional(far.description)};
      if (cut_off_.contains(change.far->node)) failure.reason += "; what only it leads to is left out";
    }
    result_.failures.push_back(std::move(failure));
  }
}

}  // namespace ibx
