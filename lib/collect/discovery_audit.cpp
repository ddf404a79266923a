// Discovery probes each link from one end only. If two switches share a GUID (the second is called a twin here), that
// merges them and hides what is cabled to the twin. Probing each link from its other end finds that out, and a Tour
// does so for dozens of links with one SMP.
#include <algorithm>

#include "base/text.h"
#include "collect/discovery_walk.h"
#include "mad/smp.h"

namespace ibx {
namespace {

// A link that flaps can contradict itself by chance, but hardly twice in a row within microseconds.
constexpr unsigned contradictions_of_a_twin = 2, most_tries_at_down_port = 6;

}  // namespace

void DiscoveryWalk::set_trusted(PortRef end, bool trusted) {
  if (graph_.node(end.node).is_switch()) trusted_[end.node][end.port] = trusted;
}

bool DiscoveryWalk::answers_as(const MadResult<Reply>& reply, PortRef expected) const {
  if (!reply) return false;
  const auto info = smp_data<NodeInfo>(*reply);
  return info.get(NodeInfo::guid) == graph_.node(expected.node).guid() &&
         info.get(NodeInfo::local_port) == expected.port;
}

void DiscoveryWalk::audit_links() {
  std::set<PortRef> contested;
  for (const AssumedLink& link : to_audit_) {
    if (graph_.port(link.at).peer != link.from) contested.insert(link.at);
  }
  std::vector<AssumedLink> likely;
  for (const AssumedLink& link : std::exchange(to_audit_, {})) {
    const Port& port = graph_.port(link.at);
    if (cut_off_.contains(link.from.node) || cut_off_.contains(link.at.node)) {
      held_links_.push_back(link);
    } else if (port.info && !port.link_up()) {
      check_link_to_down_port(link);
    } else if (link.from.node == link.at.node) {
      check_loop(link);
    } else if (!contested.contains(link.at) && graph_.node(link.from.node).is_switch()) {
      likely.push_back(link);
    } else {
      check_link(link);
    }
  }
  for (Tour& tour : plan_tours(graph_, std::move(likely))) {
    ask({}, tour.route, NodeInfo::id, 0, [this, links = std::move(tour.links)](const MadResult<Reply>& reply) {
      const bool all_real = answers_as(reply, links.back().from);
      for (const AssumedLink& link : links) {
        if (all_real) {
          set_trusted(link.at, false);
        } else {
          check_link(link);
        }
      }
    });
  }
}

// Probes the link from the known switch's end. That answer decides whether the link is real.
void DiscoveryWalk::check_link(const AssumedLink& link) {
  if (!route_through(link.at)) {
    if (graph_.port(link.at).peer != link.from) confirm_duplicate(link);
    return;
  }
  send({Query::Goal::verify, link.at, [this, link](const Route&, const Reply& reply) {
          if (!answers_as(reply, link.from)) return refute(link);
          const std::optional<PortRef> peer = graph_.port(link.at).peer;
          if (peer == link.from) return set_trusted(link.at, false);
          const bool may_change = !peer || trusted_[link.at.node][link.at.port];
          if (!may_change || graph_.port(link.from).peer) return refute(link);
          graph_.disconnect(link.at);
          graph_.connect(link.from, link.at);
          set_trusted(link.at, false);
        }});
}

void DiscoveryWalk::refute(const AssumedLink& link) {
  const bool was_linked = graph_.port(link.at).peer == link.from;
  withdraw(link);
  confirm_duplicate(link);
  if (was_linked && link.at != link.from && probed_again_.insert(link.at).second) to_probe_.push_back(link.at);
}

// A cable to a twin can answer every probe as a cable from the switch to itself would, but the twin has its own name.
void DiscoveryWalk::check_loop(const AssumedLink& link) {
  const Route route = route_through(link.from).value_or(Route());
  ask({}, route, NodeDescription::id, 0, [this, link](const MadResult<Reply>& reply) {
    const std::string_view own_name = graph_.node(link.at.node).description.text();
    if (!reply || own_name.empty() || smp_data<NodeDescription>(*reply).text() == own_name) return check_link(link);
    refute(link);
  });
}

// A probe arrived at a port that the known switch says is down. Either the probe reached a twin, or the link changed
// between the two requests. It is a twin if the probe is still answered while the port stays down.
void DiscoveryWalk::check_link_to_down_port(const AssumedLink& link, unsigned tries, unsigned contradictions) {
  const std::optional<Route> route = route_through(link.from);
  if (!route || tries == most_tries_at_down_port) return withdraw(link);
  const Query query{Query::Goal::verify, link.from};
  ask_bracketed(link.at, *route, query, engine_.options().timeout, [=, this](const Bracketed& replies) {
    for (const MadResult<Reply>* reply : {&replies.before, &replies.after}) {
      if (!*reply || smp_data<PortInfo>(**reply).get(PortInfo::physical_state) != PhysicalState::link_up) continue;
      on_port_info(link.at, smp_data<PortInfo>(**reply));
      return check_link(link);
    }
    if (replies.before && replies.after && answers_as(replies.reply, link.at)) {
      if (contradictions + 1 < contradictions_of_a_twin)
        return check_link_to_down_port(link, tries, contradictions + 1);
      withdraw(link);
      return report_duplicate(link);
    }
    send(read_of<PortInfo>(link.from, link.from.port, [=, this](const PortInfo& info) {
      update_port(link.from, info);
      if (graph_.port(link.from).link_up()) check_link_to_down_port(link, tries + 1);
    }));
  });
}

void DiscoveryWalk::withdraw(const AssumedLink& link) {
  if (graph_.port(link.at).peer != link.from || !trusted_[link.at.node][link.at.port]) return;
  graph_.disconnect(link.at);
  trusted_[link.at.node][link.at.port] = false;
}

// A cable that was moved between two probes shows one node in two places too, so both places are asked again.
void DiscoveryWalk::confirm_duplicate(const AssumedLink& link) {
  const auto has_its_guid = [this, link](const Reply& reply) {
    return smp_data<NodeInfo>(reply).get(NodeInfo::guid) == graph_.node(link.at.node).guid();
  };
  send({Query::Goal::verify, link.from, [=, this](const Route&, const Reply& second) {
          if (!has_its_guid(second)) return;
          const Node& known = graph_.node(link.at.node);
          const auto first_place = link.at.port < known.ports.size() ? known.ports[link.at.port].peer : std::nullopt;
          if (known.is_switch() || !first_place || !leads_on(*first_place)) return report_duplicate(link);
          send({Query::Goal::verify, *first_place, [=, this](const Route&, const Reply& first) {
                  if (has_its_guid(first)) return report_duplicate(link);
                  lose_link(*first_place);
                }});
        }});
}

void DiscoveryWalk::report_duplicate(const AssumedLink& link) {
  const Route route = route_through(link.from).value_or(Route());
  ask({}, route, NodeDescription::id, 0, [this, link, route](const MadResult<Reply>& reply) {
    std::string reason = "it is left out, with all that only it leads to";
    if (reply)
      reason =
          fmt::format("it calls itself \"{}\"; {}", printable_ascii(smp_data<NodeDescription>(*reply).text()), reason);
    result_.failures.push_back(
        {Kind::duplicate_guid, link.from, link.at.node, route, std::string(NodeInfo::attribute_name), {}, reason});
  });
}

// Replies that overtake each other can leave a node with a longer route than it needs, which matters only at the limit.
void DiscoveryWalk::retry_with_shorter_routes() {
  if (out_of_reach_.empty()) return;
  choose_routes(false);
  std::erase_if(out_of_reach_, [this](PortRef exit) {
    if (route_through(exit)) to_probe_.push_back(exit);
    return route_through(exit).has_value();
  });
}

}  // namespace ibx
