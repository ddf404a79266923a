// Cables, adapters, hosts and switches that are absent, where no baseline says so.
#include <algorithm>

#include "base/share.h"
#include "base/text.h"
#include "check/rules.h"
#include "check/rules/wording.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

using Leads = PortGroup::Leads;

std::string or_gone_for_good(std::string_view advice) {
  return fmt::format("{}; if it is gone for good, 'ibx accept --force' ends this", advice);
}

// The pairs are certain only where there is one.
std::vector<Place> lost_cables_of(const Evidence& evidence, std::span<const PortRef> ports) {
  if (ports.size() == 2) return {AtCable{evidence.end_at(ports[0]), evidence.end_at(ports[1])}};
  return places_at(evidence, ports);
}

std::vector<Place> cables_of(const Evidence& evidence, const ThinTrunk& trunk) {
  std::vector<Place> cables;
  for (const Port& port : evidence.graph.node(trunk.lower).ports) {
    if (port.peer && evidence.cables.first_chip(port.peer->node) == trunk.upper) {
      cables.emplace_back(evidence.cable_at(*port.peer));
    }
  }
  return cables;
}

Finding thin_trunk(const Evidence& evidence, const ThinTrunk& trunk) {
  const PlaceEnd lower = evidence.node_at(trunk.lower);
  const std::string has = trunk.cables == 0 ? "no cable" : count_of(trunk.cables, "cable");
  Finding finding{
      .kind = Kind::thin_trunk,
      .subject = {AtCable{lower, evidence.node_at(trunk.upper)}},
      .places = cables_of(evidence, trunk),
      .problem = trunk.peers != 0
                     ? fmt::format("{}, where {} like it have {}", has, count_of(trunk.peers, "trunk"), trunk.usual)
                     : fmt::format("{} left of {}", has, trunk.cables + trunk.lower_ports.size()),
      .advice = "look for a cable that is unplugged, dead or in a disabled port"};
  if (!trunk.lower_ports.empty()) {
    std::vector<PortRef> ports = trunk.lower_ports;
    ports.insert(ports.end(), trunk.upper_ports.begin(), trunk.upper_ports.end());
    finding.places = lost_cables_of(evidence, ports);
    finding.details.push_back("down, having carried traffic: " + to_string(finding.places));
    finding.advice = or_gone_for_good("plug in, reseat or replace the cable");
    explain_disabled_ports(evidence, finding);
  } else if (finding.places.empty()) {
    finding.places = finding.subject;
  } else {
    finding.details.push_back("up: " + list_of(finding.places));
  }
  if (trunk.overfull) {
    const std::string other = to_string(evidence.node_at(*trunk.overfull));
    finding.details.push_back(fmt::format("{} has more cables than usual to {}", to_string(lower), other));
    finding.advice = fmt::format("see whether a cable to {} belongs here", other);
  }
  return finding;
}

void check_trunks(const Evidence& evidence, Findings& findings) {
  std::map<NodeIndex, size_t> thin_at;
  for (const ThinTrunk& trunk : evidence.absences.trunks) thin_at[trunk.lower] += trunk.lower_ports.empty() ? 1 : 0;
  for (const ThinTrunk& trunk : evidence.absences.trunks) {
    Finding finding = thin_trunk(evidence, trunk);
    // The uplinks that a leaf has lost have one cause. With no counters to show a loss, most of them must lack cables.
    const size_t trunks = neighbouring_switches(evidence.graph, trunk.lower).size();
    if (!trunk.lower_ports.empty() || is_most(thin_at[trunk.lower], trunks)) finding.cause = trunk.lower;
    findings.add(std::move(finding));
  }
}

// Of one host.
Finding missing_adapters(const Evidence& evidence, std::span<const MissingAdapter> missing) {
  const Shortage& first = *missing.front().shortage;
  Finding finding{.kind = Kind::missing_adapter,
                  .places = {AtNode{evidence.node_at(first.host->adapters.front().port.node)}},
                  .problem = fmt::format("not in the fabric, where {} have {} adapters",
                                         count_of(first.peers, "similar host"), first.usual_adapters)};
  std::vector<PortRef> ports;
  std::vector<Place> leaves;
  for (const auto& [shortage, port] : missing) {
    finding.subject.emplace_back(AtNode{end_of(evidence, *shortage)});
    if (port) ports.push_back(*port);
    for (const NodeIndex leaf : shortage->leaves) leaves.emplace_back(AtNode{evidence.node_at(leaf)});
  }
  std::ranges::move(places_at(evidence, ports), back_inserter(finding.places));
  if (!ports.empty()) {
    finding.details.push_back("down, having carried traffic: " + to_string(places_at(evidence, ports)));
  } else if (!leaves.empty()) {
    finding.details.push_back("neighbouring hosts have it on " + to_string(leaves));
  }
  finding.advice = leaves.empty()
                       ? "no host on the same leaves has it: see whether the leaf of that rail has power and uplinks"
                       : "see with ibstat on the host that the adapter is there, then reseat its cable";
  explain_disabled_ports(evidence, finding);
  return finding;
}

void check_adapters(const Evidence& evidence, Findings& findings) {
  // Hosts of a series that lack the same adapters on the same leaves have one cause.
  std::map<std::tuple<std::vector<std::string>, std::set<NodeIndex>, std::string, bool>, uint64_t> causes;
  for (std::span rest = evidence.absences.adapters; !rest.empty();) {
    const Host* host = rest.front().shortage->host;
    const auto end = std::ranges::find_if(rest, [host](const auto& one) { return one.shortage->host != host; });
    const std::span own(rest.begin(), end);
    rest = {end, rest.end()};
    std::vector<std::string> names;
    std::set<NodeIndex> leaves;
    for (const MissingAdapter& one : own) {
      names.push_back(one.shortage->adapter);
      leaves.insert(one.shortage->leaves.begin(), one.shortage->leaves.end());
    }
    if (leaves.empty()) leaves.insert(host->adapters.front().leaf_port.node);
    Finding finding = missing_adapters(evidence, own);
    finding.cause =
        causes.try_emplace({names, leaves, series_of(host->name), own.front().port.has_value()}, causes.size())
            .first->second;
    findings.add(std::move(finding));
  }
}

// The hosts in the ports beside it help to find a host that has no name.
std::optional<std::string> neighbours_of(const Evidence& evidence, PortRef port) {
  std::vector<std::string> names;
  for (const int number : {port.port - 1, port.port + 1}) {
    if (number < 1 || number > evidence.graph.node(port.node).port_count()) continue;
    const std::string host = evidence.far_end({port.node, static_cast<PortNumber>(number)}).host;
    if (!host.empty()) names.push_back(to_string(LinkEnd{host}));
  }
  return names.empty() ? std::nullopt : std::optional("the ports beside it lead to " + join(names, " and "));
}

std::string_view what_is_gone(const PortGroup& group) {
  if (group.leads == Leads::to_a_host) return "a host is off or unplugged";
  if (group.leads == Leads::to_hosts) return "hosts are off or unplugged";
  if (group.leads == Leads::to_a_switch) return group.tier == 1U ? "a leaf is gone" : "a spine is gone";
  if (group.leads == Leads::elsewhere) return "a cable was here";
  return group.ports.size() == 2 ? "the cable is out or dead" : "cables between these switches are out or dead";
}

Finding lost_ports(const Evidence& evidence, const PortGroup& group) {
  const bool is_cable = group.leads == Leads::to_each_other || group.leads == Leads::elsewhere;
  Finding finding{.kind = is_cable ? Kind::missing_link : Kind::missing_node,
                  .places = group.leads == Leads::to_each_other ? lost_cables_of(evidence, group.ports)
                                                                : places_at(evidence, group.ports),
                  .problem = fmt::format("down, having carried traffic: {}", what_is_gone(group)),
                  .advice = or_gone_for_good(is_cable ? "plug in, reseat or replace the cable"
                                                      : "see that it has power and is cabled; --baseline can name it"),
                  .weight = group.ports.size()};
  const auto& sweep = evidence.snapshot.counters;
  if (const PortReading* reading = sweep && group.ports.size() == 1 ? sweep->find_down(group.ports[0]) : nullptr) {
    finding.advice += ", as does " + evidence.commands.clear(*reading, traffic_counters);
  }
  if (const auto beside = group.tier == 0U ? neighbours_of(evidence, group.ports.front()) : std::nullopt) {
    finding.details.push_back(*beside);
  }
  add_cut_off(finding, "takes with it", group.cuts_off);
  explain_disabled_ports(evidence, finding);
  if (group.leads != Leads::to_each_other) finding.may_hide = group.tier == 1U ? MayHide::a_leaf : MayHide::a_host;
  return finding;
}

std::string rails_beside(const Evidence& evidence, const StrayAdapter& stray) {
  return fmt::format("{} carries {} of {}", to_string(evidence.node_at(stray.adapter->leaf_port.node)),
                     some_of(stray.rails), count_of(stray.hosts_on_rail, "host"));
}

}  // namespace

void check_absences(const Evidence& evidence, Findings& findings) {
  for (const PortGroup& group : evidence.absences.down) findings.add(lost_ports(evidence, group));
  check_adapters(evidence, findings);
  check_trunks(evidence, findings);
}

void check_rails(const Evidence& evidence, Findings& findings) {
  for (const std::vector<StrayAdapter>& strays : evidence.host_peers.strays) {
    const StrayAdapter& first = strays.front();
    if (evidence.expected.lists(first.adapter->port.node)) continue;
    Finding finding = at_cable(
        evidence, Kind::wrong_rail, first.adapter->port, "on the wrong rail: " + rails_beside(evidence, first),
        fmt::format("move the cable to a leaf that has the other hosts' {}, unless this host numbers its adapters "
                    "otherwise",
                    first.adapter->name));
    if (strays.size() > 1) {
      finding.subject = {AtHost{first.host->name}};
      finding.places.emplace_back(evidence.cable_at(strays.back().adapter->port));
      finding.problem =
          fmt::format("{} and {} are on each other's rails", first.adapter->name, strays.back().adapter->name);
      for (size_t i = 0; i < strays.size(); ++i) {
        finding.details.push_back(to_string(finding.places[i]) + ", but " + rails_beside(evidence, strays[i]));
      }
      finding.advice = "swap the two cables at the host, unless it numbers its adapters otherwise";
    }
    findings.add(std::move(finding));
  }
}

}  // namespace ibx::check
