#include "collect/discovery.h"

#include <algorithm>
#include <tuple>

#include "collect/discovery_order.h"
#include "collect/discovery_walk.h"
#include "collect/mad_failure.h"
#include "mad/key_ring.h"

namespace ibx {
namespace {

// Enough to keep many nodes busy while thousands are silent, in a few megabytes.
constexpr size_t most_reads_submitted = 4096, most_probes_submitted = 4096;

Result<> check_plausible(const NodeInfo& info, bool is_local) {
  const NodeType type = info.get(NodeInfo::type);
  const PortNumber port = info.get(NodeInfo::local_port);
  const PortNumber count = info.get(NodeInfo::port_count);
  if (type < NodeType::adapter || type > NodeType::router) return fail("it claims the unknown node type {}", raw(type));
  const bool may_be_port0 = is_local && type == NodeType::switch_node;
  if (port > count || (port == 0 && !may_be_port0))
    return fail("it claims to be entered by port {} of {}", port, count);
  return {};
}

}  // namespace

DiscoveryWalk::DiscoveryWalk(Engine& engine, DiscoveryOptions options, std::function<void(Topology)> done)
    : engine_(engine),
      options_(std::move(options)),
      done_(std::move(done)),
      began_(engine.loop().now()),
      sent_before_(engine.tally().sent) {
  std::ignore = engine.keys().reload(began_);  // a failure becomes that of each request
  ask({}, Route(), NodeInfo::id, 0, [this](const MadResult<Reply>& reply) {
    if (reply) return on_node_info(std::nullopt, Route(), smp_data<NodeInfo>(*reply));
    note_failure({.route = Route(), .attribute = std::string(NodeInfo::attribute_name)}, reply.error());
    // A locked adapter ignores the SMP, or has its driver refuse it.
    Failure& failure = result_.failures.back();
    if (failure.kind != Kind::no_answer && failure.kind != Kind::local_port) return;
    failure.reason += engine_.keys().has_m_keys() ? "; its M_Key may not be the one that was given"
                                                  : fmt::format("; if the fabric is locked, {}", how_to_give_keys);
  });
}

DiscoveryWalk::Ticket DiscoveryWalk::ask(Target target, const Route& route, uint16_t attribute, uint32_t modifier,
                                         Completion on_reply) {
  Request request = smp_get(SmpAddress::directed(route), attribute, modifier);
  request.target = target;
  return submit(request, std::move(on_reply));
}

DiscoveryWalk::Ticket DiscoveryWalk::submit(const Request& request, Completion on_reply) {
  return asked_.submit(request, [this, on_reply = std::move(on_reply)](const auto& reply) {
    if (const auto& lost = engine_.port_lost()) {
      result_.failures.push_back(
          {.kind = Kind::local_port, .route = Route(), .attribute = "discovery stopped", .reason = lost->message});
      return finish();
    }
    on_reply(reply);
    advance();
  });
}

// None while no known link leads there. An adapter answers for the port by which it is entered.
std::optional<Route> DiscoveryWalk::route_of(const Query& query) const {
  const PortRef subject = query.subject;
  if (cut_off_.contains(subject.node)) return std::nullopt;
  if (query.goal != Query::Goal::read) return route_through(subject);
  if (leads_on(subject) || !query.port) return graph_.node(subject.node).route;
  const std::optional<PortRef> peer = graph_.port(subject).peer;
  return peer && !cut_off_.contains(peer->node) ? route_through(*peer) : std::nullopt;
}

void DiscoveryWalk::send(Query query) {
  const std::optional<Route> route = route_of(query);
  if (!route) return held_queries_.push_back(std::move(query));
  const PortRef subject = query.subject;
  const bool explores = query.goal == Query::Goal::explore;
  if (explores && probes_.contains(subject)) return;
  Request request = smp_get(SmpAddress::directed(*route), query.attribute, query.port.value_or(0));
  if (query.goal == Query::Goal::read) request.target = Target::node(raw(graph_.node(subject.node).guid()));
  const Ticket ticket = submit(request, [this, sent = Unanswered{std::move(query), *route}](const auto& reply) {
    if (sent.query.goal == Query::Goal::explore) probes_.erase(sent.query.subject);
    const bool timed_out = !reply && reply.error().kind == MadFailure::Kind::timeout;
    // No link can be to blame for the local node.
    if (!timed_out || sent.route.hops() == 0) return deliver(sent.query, sent.route, reply);
    if (sent.query.on_timeout) sent.query.on_timeout();
    unanswered_.push_back(sent);
  });
  if (explores) probes_[subject] = ticket;
}

void DiscoveryWalk::deliver(const Query& query, const Route& route, const MadResult<Reply>& reply) {
  if (reply) return query.on_answer(route, *reply);
  // Not every device of a family has the vendor's attribute.
  if (query.attribute == MlnxExtendedPortInfo::id && reply.error().kind == MadFailure::Kind::status) {
    graph_.port(query.subject).fdr10_unread = false;
    return;
  }
  note_failure(failure_of(query, route), reply.error());
}

Failure DiscoveryWalk::failure_of(const Query& query, const Route& route) const {
  Failure failure{
      .behind = query.subject, .route = route, .attribute = std::string(query.attribute_name), .port = query.port};
  if (query.goal != Query::Goal::read) return failure;
  const std::vector<PortRef> exits = exits_along(route);
  failure.behind = exits.empty() ? std::nullopt : std::optional(exits.back());
  failure.node = query.subject.node;
  return failure;
}

void DiscoveryWalk::note_failure(Failure failure, const MadFailure& why) {
  result_.failures.push_back(caused_by(std::move(failure), why));
}

void DiscoveryWalk::advance() {
  while (true) {
    for (; !to_examine_.empty() && asked_.pending() - probes_.size() < most_reads_submitted; to_examine_.pop_front()) {
      examine(to_examine_.front());
    }
    for (; !to_probe_.empty() && probes_.size() < most_probes_submitted; to_probe_.pop_front())
      probe(to_probe_.front());
    if (asked_.pending() != 0) return;
    if (!begin_next_step()) return finish();
  }
}

// Runs while nothing is in flight, which is the only time at which routes change. False if nothing is left to do.
bool DiscoveryWalk::begin_next_step() {
  if (std::exchange(routes_are_stale_, false)) {
    choose_routes(true);
    for (Query& query : std::exchange(held_queries_, {})) send(std::move(query));
    for (const AssumedLink& link : std::exchange(held_links_, {})) to_audit_.push_back(link);
  } else if (!to_ask_again_.empty()) {
    for (Unanswered& unanswered : std::exchange(to_ask_again_, {})) ask_again(std::move(unanswered));
  } else if (!unanswered_.empty()) {
    check_failed_routes();
  } else if (!to_revisit_.empty()) {
    revisit_lost_links();
  } else if (!to_audit_.empty()) {
    audit_links();
  } else {
    retry_with_shorter_routes();
    if (to_probe_.empty()) probe_unexplained_ports();
    return !to_probe_.empty();
  }
  return true;
}

// The last thing that a walk does: `done` may destroy it.
void DiscoveryWalk::finish() {
  asked_.cancel_all();
  const std::vector<Link> avoided = settle_routes();
  note_changed_links();
  // A link that could not be followed from one end may have been from the other.
  std::erase_if(result_.failures, [this](const Failure& failure) {
    return failure.kind == Kind::no_key && !failure.node && failure.behind && graph_.port(*failure.behind).peer;
  });
  for (const PortRef exit : std::set(out_of_reach_.begin(), out_of_reach_.end())) {
    if (graph_.port(exit).peer) continue;
    result_.failures.push_back({.kind = Kind::hop_limit,
                                .behind = exit,
                                .route = graph_.node(exit.node).route,
                                .attribute = std::string(NodeInfo::attribute_name),
                                .reason = "it is past the 63 hops that a directed route can have"});
  }
  result_.mads_sent = engine_.tally().sent - sent_before_;
  result_.elapsed = engine_.loop().now() - began_;
  result_.asked_for_fdr10 = options_.ask_for_fdr10;
  put_in_stock_order(result_, cut_off_, avoided);
  std::exchange(done_, nullptr)(std::move(result_));
}

void DiscoveryWalk::examine(const Visit& visit) {
  const NodeIndex index = visit.at.node;
  const auto read_port = [&](PortNumber number) {
    const PortRef port{index, number};
    send(read_of<PortInfo>(port, number, [this, port](const PortInfo& info) { on_port_info(port, info); }));
  };
  if (visit.new_node) {
    send(read_of<NodeDescription>(visit.at, {}, [this, index](const NodeDescription& text) {
      graph_.node(index).description = text;
      graph_.node(index).description_unread = false;
    }));
  }
  if (!graph_.node(index).is_switch()) return read_port(visit.at.port);
  send(read_of<SwitchInfo>(visit.at, {}, [this, index](const auto& info) { graph_.node(index).switch_info = info; }));
  for (unsigned number = 0; number <= graph_.node(index).port_count(); ++number)
    read_port(static_cast<PortNumber>(number));
}

void DiscoveryWalk::on_port_info(PortRef port, PortInfo info) {
  Node& node = graph_.node(port.node);
  // If the link was seen only from its other end, the audit decides what a down port means: that end may be cabled to
  // another switch with the same GUID.
  if (node.is_switch() && trusted_[port.node][port.port]) {
    node.ports[port.port].info = info.set(PortInfo::m_key, 0);
  } else {
    update_port(port, info);
  }
  // A switch's speeds can be read only with port 0's capabilities, which may come last.
  if (port.port == 0) {
    for (unsigned each = 1; each <= node.port_count(); ++each)
      ask_about_fdr10({port.node, static_cast<PortNumber>(each)});
    return;
  }
  ask_about_fdr10(port);
  if (leads_on(port) && graph_.port(port).link_up()) to_probe_.push_back(port);
}

void DiscoveryWalk::ask_about_fdr10(PortRef port) {
  const Node& node = graph_.node(port.node);
  if (!options_.ask_for_fdr10 || (node.is_switch() && !node.ports[0].info) || !node.may_run_fdr10(port.port)) return;
  graph_.port(port).fdr10_unread = true;
  send(read_of<MlnxExtendedPortInfo>(
      port, port.port, [this, port](const MlnxExtendedPortInfo& info) { graph_.port(port).take_fdr10(info); }));
}

void DiscoveryWalk::probe(PortRef exit) {
  if (graph_.port(exit).peer || stopped_growing_) return;
  if (!route_through(exit)) return out_of_reach_.push_back(exit);
  send({Query::Goal::explore, exit, [this, exit](const Route& route, const Reply& reply) {
          if (!graph_.port(exit).peer) on_node_info(exit, route, smp_data<NodeInfo>(reply));
        }});
}

void DiscoveryWalk::on_node_info(std::optional<PortRef> from, const Route& route, const NodeInfo& info) {
  Failure failure{
      .kind = Kind::bad_data, .behind = from, .route = route, .attribute = std::string(NodeInfo::attribute_name)};
  if (const Result<> plausible = check_plausible(info, !from); !plausible) {
    failure.reason = plausible.error().message;
    return result_.failures.push_back(std::move(failure));
  }
  if (const auto known = graph_.find(info.get(NodeInfo::guid))) {
    return meet_again({*from, {*known, info.get(NodeInfo::local_port)}}, info);
  }
  if (graph_.size() < options_.node_limit && graph_.has_room_for(info.get(NodeInfo::port_count))) {
    return add_node(from, route, info);
  }
  if (std::exchange(stopped_growing_, true)) return;
  failure.kind = Kind::too_large;
  failure.reason = fmt::format("the fabric is past the limit of {} nodes or {} ports; the rest is left out",
                               options_.node_limit, max_ports);
  result_.failures.push_back(std::move(failure));
}

void DiscoveryWalk::add_node(std::optional<PortRef> from, const Route& route, const NodeInfo& info) {
  const NodeIndex index = graph_.add(info);
  Node& node = graph_.node(index);
  const PortRef at{index, node.is_switch() && !from ? PortNumber{0} : info.get(NodeInfo::local_port)};
  node.route = route;
  node.description_unread = true;
  graph_.port(at).guid = info.get(NodeInfo::port_guid);
  trusted_.emplace_back(node.is_switch() ? node.ports.size() : 0);
  if (from) {
    graph_.connect(*from, at);
  } else {
    graph_.set_origin(at);
  }
  to_examine_.push_back({at, true});
  if (options_.on_progress) options_.on_progress({graph_.size(), engine_.tally().sent - sent_before_});
}

void DiscoveryWalk::meet_again(const AssumedLink& link, const NodeInfo& info) {
  const Node& known = graph_.node(link.at.node);
  if (known.type() != info.get(NodeInfo::type) || known.port_count() != info.get(NodeInfo::port_count)) {
    return confirm_duplicate(link);
  }
  if (cut_off_.contains(link.at.node)) routes_are_stale_ = true;
  const bool taken = graph_.port(link.at).peer.has_value();
  if (known.is_switch()) {
    if (!taken) assume(link);
    return to_audit_.push_back(link);
  }
  if (taken) return confirm_duplicate(link);
  graph_.connect(link.from, link.at);
  graph_.port(link.at).guid = info.get(NodeInfo::port_guid);
  to_examine_.push_back({link.at, false});
}

// A link that was seen from one end needs no probe from the other.
void DiscoveryWalk::assume(const AssumedLink& link) {
  graph_.connect(link.from, link.at);
  set_trusted(link.at, true);
  if (const auto needless = probes_.extract(link.at)) asked_.cancel(needless.mapped());
}

std::unique_ptr<Task> start_discovering(Engine& engine, DiscoveryOptions options, std::function<void(Topology)> done) {
  return std::make_unique<DiscoveryWalk>(engine, std::move(options), std::move(done));
}

Topology discover(Engine& engine, const DiscoveryOptions& options) {
  return wait_for_task<Topology>(engine.loop(), [&](auto done) { return start_discovering(engine, options, done); });
}

}  // namespace ibx
