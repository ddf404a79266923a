// A request that got no answer says nothing yet about its node: any link on the way may have gone. So the route is
// checked hop by hop, the request is sent again by another route if there is need, and a node is called silent only
// once it ignores a request between two that the port in front of it answers.
#include <algorithm>

#include "collect/discovery_walk.h"

namespace ibx {
namespace {

constexpr unsigned most_failed_rounds = 4;

// A node that has just ignored a whole round of attempts gets only a short wait more, since hundreds may be hung.
Duration short_wait(Duration timeout) {
  return std::min(timeout, std::max<Duration>(timeout / 20, std::chrono::milliseconds(50)));
}

}  // namespace

// Stops short where a link of the route is no longer in the graph.
std::vector<PortRef> DiscoveryWalk::exits_along(const Route& route) const {
  std::vector<PortRef> exits;
  std::optional<PortRef> entry = graph_.origin();
  for (const PortNumber port : route.ports()) {
    if (!entry || port > graph_.node(entry->node).port_count()) break;
    exits.push_back({entry->node, port});
    entry = graph_.port(exits.back()).peer;
  }
  return exits;
}

// Outwards from the local port, so that nothing is sent into a link that is down and no timeout is spent.
void DiscoveryWalk::check_failed_routes() {
  to_ask_again_ = std::exchange(unanswered_, {});
  next_hops_.clear();
  std::set<PortRef> first_hops;
  for (const auto& [query, route] : to_ask_again_) {
    std::vector<PortRef> exits = exits_along(route);
    const bool reads_switch = query.goal == Query::Goal::read && graph_.node(query.subject.node).is_switch();
    if (reads_switch && !exits.empty() && failed_entries_.try_emplace(query.subject.node, exits.back()).second) {
      routes_are_stale_ = true;
    }
    std::erase_if(exits, [this](PortRef exit) { return silent_switches_.contains(exit.node); });
    for (size_t hop = 0; hop < exits.size(); ++hop)
      (hop == 0 ? first_hops : next_hops_[exits[hop - 1]]).insert(exits[hop]);
  }
  for (const PortRef exit : first_hops) check_hop(exit);
}

void DiscoveryWalk::check_hop(PortRef exit) {
  Query query = read_of<PortInfo>(exit, exit.port, [this, exit](const PortInfo& info) {
    silent_switches_.erase(exit.node);
    update_port(exit, info);
    const auto onward = next_hops_.extract(exit);
    if (!onward || !graph_.port(exit).link_up()) return;
    for (const PortRef next : onward.mapped()) check_hop(next);
  });
  query.on_timeout = [this, exit] { routes_are_stale_ |= silent_switches_.insert(exit.node).second; };
  send(std::move(query));
}

void DiscoveryWalk::ask_again(Unanswered unanswered) {
  Query& query = unanswered.query;
  if (query.goal != Query::Goal::read) {
    const Port& exit = graph_.port(query.subject);
    if ((exit.info && !exit.link_up()) || (query.goal == Query::Goal::explore && exit.peer)) return;
  }
  const std::optional<Route> route = route_of(query);
  if (!route) return held_queries_.push_back(std::move(query));
  if (query.failed_rounds++ == most_failed_rounds) {
    Failure failure = failure_of(query, *route);
    failure.kind = Kind::unreachable;
    failure.reason = "not read, because the way there keeps failing";
    return result_.failures.push_back(std::move(failure));
  }
  if (*route != unanswered.route) return send(std::move(query));
  confirm_silence(unanswered, exits_along(*route).back());
}

void DiscoveryWalk::confirm_silence(const Unanswered& unanswered, PortRef last_hop) {
  const auto judge = [this, unanswered, last_hop](const Bracketed& replies) {
    const bool was_up = shows_link_up(last_hop, replies.before);
    const bool stayed_up = shows_link_up(last_hop, replies.after) && was_up;
    const bool timed_out = !replies.reply && replies.reply.error().kind == MadFailure::Kind::timeout;
    if (timed_out && !stayed_up) return unanswered_.push_back(unanswered);
    deliver(unanswered.query, unanswered.route, replies.reply);
  };
  // This first reading waits for its turn at the switch and, on a route that flaps, for a moment when it works.
  const Node& near = graph_.node(last_hop.node);
  ask(Target::node(raw(near.guid())), near.route, PortInfo::id, last_hop.port, [=, this](const auto& reply) {
    if (!shows_link_up(last_hop, reply)) return unanswered_.push_back(unanswered);
    const Duration timeout = engine_.options().timeout;
    const bool is_calm = unanswered.query.failed_rounds == 1 && changes_.empty();
    ask_bracketed(last_hop, unanswered.route, unanswered.query, is_calm ? short_wait(timeout) : timeout, judge);
  });
}

bool DiscoveryWalk::shows_link_up(PortRef port, const MadResult<Reply>& reply) {
  if (reply) update_port(port, smp_data<PortInfo>(*reply));
  return reply && graph_.port(port).link_up();
}

// Sends PortInfo, the query and PortInfo again, back to back. They go through a queue with no limit of its own and are
// never resent, so the two readings show the port's state at the time of the query.
void DiscoveryWalk::ask_bracketed(PortRef watched, const Route& route, const Query& query, Duration timeout,
                                  std::function<void(const Bracketed&)> done) {
  struct Progress {
    Bracketed replies;
    std::function<void(const Bracketed&)> done;
    unsigned waiting = 3;
  };
  const auto progress = std::make_shared<Progress>(Progress{{}, std::move(done)});
  const auto send_once = [&](Request request, MadResult<Reply> Bracketed::*result) {
    request.target = Target::service();
    request.resend = Resend::never;
    request.timeout = timeout;
    submit(request, [progress, result](const MadResult<Reply>& reply) {
      progress->replies.*result = reply;
      if (--progress->waiting == 0) progress->done(progress->replies);
    });
  };
  const Request watch = smp_get(SmpAddress::directed(graph_.node(watched.node).route), PortInfo::id, watched.port);
  send_once(watch, &Bracketed::before);
  send_once(smp_get(SmpAddress::directed(route), query.attribute, query.port.value_or(0)), &Bracketed::reply);
  send_once(watch, &Bracketed::after);
}

}  // namespace ibx
