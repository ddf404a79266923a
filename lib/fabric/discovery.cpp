#include "fabric/discovery.h"

#include <algorithm>

#include "fabric/discovery_order.h"
#include "fabric/discovery_walk.h"
#include "mad/smp.h"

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

Discoverer::Walk::Walk(Engine& engine, DiscoveryOptions options, std::function<void(Discovery)> done)
    : engine_(engine),
      options_(std::move(options)),
      done_(std::move(done)),
      began_(engine.loop().now()),
      sent_before_(engine.tally().sent) {
  ask({}, Route(), NodeInfo::id, 0, [this](const auto& reply) { on_probe_reply(std::nullopt, Route(), reply); });
}

Discoverer::Walk::~Walk() {
  for (const auto& [ticket, request] : asked_) engine_.cancel(request);
}

Discoverer::Walk::Ticket Discoverer::Walk::ask(Target target, const Route& route, uint16_t attribute, uint32_t modifier,
                                               Completion on_reply) {
  const Ticket ticket{++tickets_issued_};
  Request request = smp_get(SmpAddress::directed(route), attribute, modifier);
  request.target = target;
  asked_[ticket] = engine_.submit(request, [this, ticket, on_reply = std::move(on_reply)](const auto& reply) {
    asked_.erase(ticket);
    if (const auto& lost = engine_.port_lost()) {
      result_.failures.push_back({.kind = Kind::local_port, .attribute = "discovery stopped", .reason = lost->message});
      return finish();
    }
    on_reply(reply);
    advance();
  });
  return ticket;
}

template <typename Attribute, typename Store>
void Discoverer::Walk::read(const Visit& visit, std::optional<PortNumber> port, Store store) {
  const Target target = Target::node(raw(graph_.node(visit.at.node).guid()));
  ask(target, visit.route, Attribute::id, port.value_or(0), [this, visit, port, store](const MadResult<Reply>& reply) {
    if (reply) return store(smp_data<Attribute>(*reply));
    // Not every device of a family has the vendor's attribute.
    if (Attribute::id == MlnxExtendedPortInfo::id && reply.error().kind == MadFailure::Kind::status) return;
    const auto via = visit.route.hops() == 0 ? std::nullopt : graph_.port(visit.at).peer;
    note_failure(
        {.via = via, .node = visit.at.node, .route = visit.route, .attribute = Attribute::attribute_name, .port = port},
        reply.error());
  });
}

void Discoverer::Walk::note_failure(DiscoveryFailure failure, const MadFailure& why) {
  using Why = MadFailure::Kind;
  failure.kind = why.kind == Why::timeout     ? Kind::no_answer
                 : why.kind == Why::local     ? Kind::local_port
                 : why.kind == Why::bad_reply ? Kind::bad_data
                                              : Kind::refused;
  failure.reason = describe(why);
  result_.failures.push_back(std::move(failure));
}

void Discoverer::Walk::advance() {
  while (true) {
    for (; !to_examine_.empty() && asked_.size() - probes_.size() < most_reads_submitted; to_examine_.pop_front()) {
      examine(to_examine_.front());
    }
    for (; !to_probe_.empty() && probes_.size() < most_probes_submitted; to_probe_.pop_front())
      probe(to_probe_.front());
    if (!asked_.empty()) return;
    if (!claims_.empty()) {
      audit_claims();
      continue;
    }
    retry_with_shorter_routes();
    if (to_probe_.empty()) return finish();
  }
}

// The last thing that a Walk does: `done` may destroy it.
void Discoverer::Walk::finish() {
  for (const auto& [ticket, request] : std::exchange(asked_, {})) engine_.cancel(request);
  for (const PortRef exit : out_of_reach_) {
    if (graph_.port(exit).peer) continue;
    result_.failures.push_back({.kind = Kind::hop_limit,
                                .via = exit,
                                .route = graph_.node(exit.node).route,
                                .attribute = NodeInfo::attribute_name,
                                .reason = "it is past the 63 hops that a directed route can have"});
  }
  result_.mads_sent = engine_.tally().sent - sent_before_;
  result_.elapsed = engine_.loop().now() - began_;
  put_in_stock_order(result_, options_.ask_for_fdr10);
  std::exchange(done_, nullptr)(std::move(result_));
}

void Discoverer::Walk::examine(const Visit& visit) {
  const NodeIndex index = visit.at.node;
  const auto read_port = [&](PortNumber number) {
    read<PortInfo>(visit, number, [this, visit, number](const PortInfo& info) { on_port_info(visit, number, info); });
  };
  if (visit.new_node) {
    read<NodeDescription>(visit, {}, [this, index](const auto& text) { graph_.node(index).description = text; });
  }
  if (!graph_.node(index).is_switch()) return read_port(visit.at.port);
  read<SwitchInfo>(visit, {}, [this, index](const auto& info) { graph_.node(index).switch_info = info; });
  for (unsigned number = 0; number <= graph_.node(index).port_count(); ++number)
    read_port(static_cast<PortNumber>(number));
}

void Discoverer::Walk::on_port_info(const Visit& visit, PortNumber number, PortInfo info) {
  Node& node = graph_.node(visit.at.node);
  node.ports[number].info = info.set(PortInfo::m_key, 0);
  // A switch's speeds can be read only with port 0's capabilities, which may come last.
  if (number == 0) {
    for (unsigned each = 1; each <= node.port_count(); ++each) ask_about_fdr10(visit, static_cast<PortNumber>(each));
    return;
  }
  if (!node.is_switch() || node.ports[0].info) ask_about_fdr10(visit, number);
  const bool forwards = node.is_switch() || visit.route.hops() == 0;
  if (forwards && node.ports[number].link_up()) to_probe_.push_back({visit.at.node, number});
}

void Discoverer::Walk::ask_about_fdr10(const Visit& visit, PortNumber number) {
  if (!options_.ask_for_fdr10 || !graph_.node(visit.at.node).may_run_fdr10(number)) return;
  read<MlnxExtendedPortInfo>(visit, number, [this, port = PortRef{visit.at.node, number}](const auto& info) {
    graph_.port(port).fdr10 = (info.get(MlnxExtendedPortInfo::speed_active) & MlnxExtendedPortInfo::fdr10) != 0;
  });
}

void Discoverer::Walk::probe(PortRef exit) {
  if (graph_.port(exit).peer || probes_.contains(exit) || stopped_growing_) return;
  const std::optional<Route> route = route_through(exit);
  if (!route) return out_of_reach_.push_back(exit);
  probes_[exit] = ask({}, *route, NodeInfo::id, 0, [this, exit, route](const auto& reply) {
    probes_.erase(exit);
    on_probe_reply(exit, *route, reply);
  });
}

void Discoverer::Walk::on_probe_reply(std::optional<PortRef> from, const Route& route, const MadResult<Reply>& reply) {
  DiscoveryFailure failure{.kind = Kind::bad_data, .via = from, .route = route, .attribute = NodeInfo::attribute_name};
  if (!reply) return note_failure(std::move(failure), reply.error());
  const auto info = smp_data<NodeInfo>(*reply);
  if (const Result<> plausible = check_plausible(info, !from); !plausible) {
    failure.reason = plausible.error().message;
    return result_.failures.push_back(std::move(failure));
  }
  if (const auto known = graph_.find(info.get(NodeInfo::guid))) {
    return meet_again({*from, {*known, info.get(NodeInfo::local_port)}}, route, info);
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

void Discoverer::Walk::add_node(std::optional<PortRef> from, const Route& route, const NodeInfo& info) {
  const NodeIndex index = graph_.add(info);
  Node& node = graph_.node(index);
  const PortRef at{index, node.is_switch() && !from ? PortNumber{0} : info.get(NodeInfo::local_port)};
  node.route = route;
  graph_.port(at).guid = info.get(NodeInfo::port_guid);
  trusted_.emplace_back(node.is_switch() ? node.ports.size() : 0);
  from ? graph_.connect(*from, at) : graph_.set_origin(at);
  to_examine_.push_back({at, route, true});
  if (options_.on_progress) options_.on_progress({graph_.size(), engine_.tally().sent - sent_before_});
}

void Discoverer::Walk::meet_again(const Claim& claim, const Route& route, const NodeInfo& info) {
  const Node& known = graph_.node(claim.at.node);
  if (known.type() != info.get(NodeInfo::type) || known.port_count() != info.get(NodeInfo::port_count)) {
    return report_duplicate(claim);
  }
  const bool taken = graph_.port(claim.at).peer.has_value();
  if (known.is_switch()) {
    if (!taken) link(claim);
    return claims_.push_back(claim);
  }
  if (taken) return report_duplicate(claim);
  graph_.connect(claim.from, claim.at);
  graph_.port(claim.at).guid = info.get(NodeInfo::port_guid);
  to_examine_.push_back({claim.at, route, false});
}

// A link that was seen from one end needs no probe from the other.
void Discoverer::Walk::link(const Claim& claim) {
  graph_.connect(claim.from, claim.at);
  trusted_[claim.at.node][claim.at.port] = true;
  if (const auto needless = probes_.extract(claim.at)) engine_.cancel(asked_.extract(needless.mapped()).mapped());
}

Discoverer::Discoverer(Engine& engine, DiscoveryOptions options, std::function<void(Discovery)> done)
    : walk_(std::make_unique<Walk>(engine, std::move(options), std::move(done))) {}

Discoverer::~Discoverer() = default;

Discovery discover(Engine& engine, const DiscoveryOptions& options) {
  return std::move(discover_all(std::array{&engine}, options).front());
}

std::vector<Discovery> discover_all(std::span<Engine* const> engines, const DiscoveryOptions& options) {
  std::vector<Discovery> results(engines.size());
  std::deque<Discoverer> running;
  size_t waiting = engines.size();
  for (Engine* engine : engines) {
    running.emplace_back(*engine, options, [&waiting, &result = results[running.size()]](Discovery found) {
      result = std::move(found);
      --waiting;
    });
  }
  if (!engines.empty()) engines.front()->loop().run_until([&waiting] { return waiting == 0; });
  return results;
}

}  // namespace ibx
