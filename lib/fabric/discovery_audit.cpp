// Exploring takes a link on trust once one end has been probed. If two switches share a GUID, that merges them and
// hides what hangs on the port. Probing each link again would find that out; a tour does so for dozens at a time.
#include <algorithm>

#include "base/text.h"
#include "fabric/discovery_walk.h"
#include "mad/smp.h"

namespace ibx {

bool Discoverer::Walk::answers_as(const MadResult<Reply>& reply, PortRef expected) const {
  if (!reply) return false;
  const auto info = smp_data<NodeInfo>(*reply);
  return info.get(NodeInfo::guid) == graph_.node(expected.node).guid() &&
         info.get(NodeInfo::local_port) == expected.port;
}

void Discoverer::Walk::audit_claims() {
  std::set<PortRef> contested;
  for (const Claim& claim : claims_) {
    if (graph_.port(claim.at).peer != claim.from) contested.insert(claim.at);
  }
  std::vector<Claim> likely;
  for (const Claim& claim : std::exchange(claims_, {})) {
    const Port& port = graph_.port(claim.at);
    if (port.info && !port.link_up()) {
      check_claim_on_down_port(claim);
    } else if (claim.from.node == claim.at.node) {
      check_loop(claim);
    } else if (!contested.contains(claim.at) && graph_.node(claim.from.node).is_switch()) {
      likely.push_back(claim);
    } else {
      check_claim(claim);
    }
  }
  for (Tour& tour : plan_tours(graph_, std::move(likely))) {
    ask({}, tour.route, NodeInfo::id, 0, [this, claims = std::move(tour.claims)](const MadResult<Reply>& reply) {
      const bool all_real = answers_as(reply, claims.back().from);
      for (const Claim& claim : claims) {
        all_real ? void(trusted_[claim.at.node][claim.at.port] = false) : check_claim(claim);
      }
    });
  }
}

// The known switch's own port has the last word.
void Discoverer::Walk::check_claim(const Claim& claim) {
  const std::optional<Route> route = route_through(claim.at);
  if (!route) {
    if (graph_.port(claim.at).peer != claim.from) report_duplicate(claim);
    return;
  }
  ask({}, *route, NodeInfo::id, 0, [this, claim, route](const MadResult<Reply>& reply) {
    const std::optional<PortRef> peer = graph_.port(claim.at).peer;
    if (!reply && peer == claim.from) return on_probe_reply(claim.at, *route, reply);
    const bool may_change = !peer || trusted_[claim.at.node][claim.at.port];
    if (answers_as(reply, claim.from) && may_change && (peer == claim.from || !graph_.port(claim.from).peer)) {
      graph_.disconnect(claim.at);
      graph_.connect(claim.from, claim.at);
      trusted_[claim.at.node][claim.at.port] = false;
      return;
    }
    if (answers_as(reply, claim.from) && peer == claim.from) return;
    refute(claim);
  });
}

void Discoverer::Walk::refute(const Claim& claim) {
  const bool was_linked = graph_.port(claim.at).peer == claim.from;
  withdraw(claim);
  report_duplicate(claim);
  if (was_linked && claim.at != claim.from && probed_again_.insert(claim.at).second) to_probe_.push_back(claim.at);
}

// A cable to a twin can answer every probe as a cable from the switch to itself would, but the twin has its own name.
void Discoverer::Walk::check_loop(const Claim& claim) {
  const Route route = route_through(claim.from).value_or(Route());
  ask({}, route, NodeDescription::id, 0, [this, claim](const MadResult<Reply>& reply) {
    const std::string_view own_name = graph_.node(claim.at.node).description.text();
    if (!reply || own_name.empty() || smp_data<NodeDescription>(*reply).text() == own_name) return check_claim(claim);
    refute(claim);
  });
}

// Either a duplicate, or a link that came or went between two questions: so both are asked again.
void Discoverer::Walk::check_claim_on_down_port(const Claim& claim) {
  const Node& known = graph_.node(claim.at.node);
  ask(Target::node(raw(known.guid())), known.route, PortInfo::id, claim.at.port, [this, claim](const auto& port_reply) {
    if (port_reply) graph_.port(claim.at).info = smp_data<PortInfo>(*port_reply).set(PortInfo::m_key, 0);
    if (graph_.port(claim.at).link_up()) return check_claim(claim);
    withdraw(claim);
    const Route route = route_through(claim.from).value_or(Route());
    ask({}, route, NodeInfo::id, 0, [this, claim, route](const MadResult<Reply>& reply) {
      reply ? report_duplicate(claim) : on_probe_reply(claim.from, route, reply);
    });
  });
}

void Discoverer::Walk::withdraw(const Claim& claim) {
  if (graph_.port(claim.at).peer != claim.from || !trusted_[claim.at.node][claim.at.port]) return;
  graph_.disconnect(claim.at);
  trusted_[claim.at.node][claim.at.port] = false;
}

void Discoverer::Walk::report_duplicate(const Claim& claim) {
  const Route route = route_through(claim.from).value_or(Route());
  ask({}, route, NodeDescription::id, 0, [this, claim, route](const MadResult<Reply>& reply) {
    std::string reason = "it is left out, with all that only it leads to";
    if (reply)
      reason =
          fmt::format("it calls itself \"{}\"; {}", printable_ascii(smp_data<NodeDescription>(*reply).text()), reason);
    result_.failures.push_back(
        {Kind::duplicate_guid, claim.from, claim.at.node, route, NodeInfo::attribute_name, {}, reason});
  });
}

// Replies that overtake each other can leave a node with a longer route than it needs, which matters only at the limit.
void Discoverer::Walk::retry_with_shorter_routes() {
  if (out_of_reach_.empty()) return;
  const auto shorten = [this](const Arrival& arrival) {
    if (arrival.first) graph_.node(arrival.at.node).route = arrival.route;
  };
  walk_breadth_first(graph_, shorten, false);
  // Routes now run over these links, so they must stay.
  for (std::vector<bool>& ports : trusted_) std::fill(ports.begin(), ports.end(), false);
  std::erase_if(out_of_reach_, [this](PortRef exit) {
    if (route_through(exit)) to_probe_.push_back(exit);
    return route_through(exit).has_value();
  });
}

}  // namespace ibx
