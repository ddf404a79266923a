// What discovery could not learn: nodes that are silent or talk nonsense, and GUIDs that repeat.
#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "check/rules.h"
#include "check/rules/wording.h"
#include "report/failures.h"

namespace ibx::check {
namespace {

using Failures = std::vector<const Failure*>;

constexpr std::string_view duplicate_guid_advice =
    "give one of them back its own GUID (a cloned firmware image or virtual machine is the usual cause), or unplug it";

Kind kind_for(const Failure& failure) {
  return failure.kind == Failure::Kind::no_answer ? Kind::silent_node : Kind::bad_answer;
}

std::string route_of(const Failure& failure) { return to_string(failure.route.value_or(Route())); }

std::string guess_at(const PortGroup& group) {
  if (group.leads == PortGroup::Leads::to_a_switch) return "a switch";
  return group.leads == PortGroup::Leads::to_a_host ? "a host" : "each node";
}

Finding unanswered(const Evidence& evidence, const PortGroup& group, const Failure& failure) {
  const bool is_one = group.ports.size() == 1, is_named = !group.far.is_unknown();
  const bool is_switch = group.leads == PortGroup::Leads::to_a_switch;
  const std::string what = fmt::format(
      "{} (route {})",
      kind_for(failure) == Kind::silent_node ? "does not answer" : "gives no usable NodeInfo: " + failure.reason,
      route_of(failure));
  Finding finding{.kind = kind_for(failure), .weight = group.ports.size()};
  for (const PortRef port : group.ports)
    finding.places.emplace_back(AtCable{evidence.end_at(port), evidence.far_end(port)});
  if (is_one) {
    finding.problem = "the link is up, but the far end " + what;
  } else if (is_named) {
    finding.subject = {AtNode{group.far}};
    finding.problem = fmt::format("it {}, though {} links to it are up", what, group.ports.size());
    finding.details.push_back("behind " + to_string(finding.places));
  } else {
    finding.problem = fmt::format("the links are up, but {} behind them {}", guess_at(group), what);
  }
  finding.advice = is_switch ? "see whether the switch has hung or has another M_Key; restart it if it has hung"
                             : "see whether that node has hung, lost its driver or has another M_Key";
  if (is_one && !is_switch)
    finding.advice += "; " + evidence.commands.retrain(group.ports.front()) + " trains the link again";
  if (!is_named && evidence.expected.comparisons().empty()) finding.advice += "; --baseline can name it";
  if (is_named && failure.far_end && evidence.expected.behind(group.ports.front()) == nullptr) {
    finding.details.emplace_back("the name is the subnet manager's, from when it last saw that node");
  }
  add_cut_off(finding, "hides", group.cuts_off);
  if (!is_named || group.tier != 0U) finding.may_hide = group.tier == 1U ? MayHide::a_leaf : MayHide::a_host;
  if (!is_named && group.tier == 0U && !group.cuts_off.empty()) finding.may_hide = MayHide::nothing;
  return finding;
}

Finding half_answering(const Evidence& evidence, NodeIndex index, const Failures& failures) {
  const Failure& first = *failures.front();
  std::vector<std::string> asked;
  for (const Failure* failure : failures) {
    asked.push_back(failure->port ? fmt::format("{} of port {}", failure->attribute, *failure->port)
                                  : failure->attribute);
  }
  Finding finding =
      at_node(evidence, kind_for(first), index,
              fmt::format("it answers only in part (route {}): {}: {}", route_of(first), some_of(asked), first.reason),
              "run again, with a longer -t if it is only busy; if this stays, restart it");
  if (first.behind) finding.subject = std::exchange(finding.places, {evidence.cable_at(*first.behind)});
  finding.weight = failures.size();
  // Whatever is behind its unread ports was not found, nor is a node with no name found by its name.
  if (evidence.is_switch(index) || evidence.graph.node(index).description_unread) finding.may_hide = MayHide::a_host;
  return finding;
}

Finding duplicate_node(const Evidence& evidence, NodeIndex index, const Failures& failures) {
  const Node& node = evidence.graph.node(index);
  const PortRef entry{index, node.info.get(NodeInfo::local_port)};
  const PortRef seen_by = evidence.graph.port(entry).peer.value_or(entry);
  Finding finding{.kind = Kind::duplicate_guid,
                  .subject = {AtAddress{AtAddress::Type::node_guid, raw(node.guid())}},
                  .places = {AtCable{evidence.end_at(seen_by), evidence.far_end(seen_by)}},
                  .advice = std::string(duplicate_guid_advice),
                  .may_hide = MayHide::a_host};
  std::vector<PortRef> ports;
  std::vector<PlaceEnd> hidden;
  for (const Failure* failure : failures) {
    const PortRef port = ports.emplace_back(failure->behind.value_or(seen_by));
    finding.places.emplace_back(AtCable{evidence.end_at(port), evidence.far_end(port)});
    std::ranges::copy(evidence.expected.hidden_behind(port), back_inserter(hidden));
  }
  finding.problem =
      fmt::format("{} behind {} has it, and so has the node behind {}", to_string(evidence.node_at(index)),
                  to_string(evidence.end_at(seen_by)), list_of(places_at(evidence, ports)));
  finding.details.push_back(
      fmt::format("of the second (route {}): {}", route_of(*failures.front()), failures.front()->reason));
  add_cut_off(finding, "hides", std::move(hidden));
  return finding;
}

// Discovery tells nodes apart by node GUID, so it does not notice these.
void check_port_guids(const Evidence& evidence, Findings& findings) {
  std::unordered_map<Guid, PortRef> holders;
  for (const PortRef port : evidence.graph.end_ports()) {
    const Guid guid = evidence.graph.port(port).guid;
    const auto [first, is_new] = holders.try_emplace(guid, port);
    if (is_new || guid == Guid{}) continue;
    const PlaceEnd a = evidence.end_at(first->second), b = evidence.end_at(port);
    findings.add({.kind = Kind::duplicate_guid,
                  .subject = {AtAddress{AtAddress::Type::port_guid, raw(guid)}},
                  .places = {AtPort{a}, AtPort{b}},
                  .problem = fmt::format("both {} and {} have it", to_string(a), to_string(b)),
                  .advice = std::string(duplicate_guid_advice)});
  }
}

void note_unreachable(const Evidence& evidence, const Failures& failures, Findings& findings) {
  if (failures.empty()) return;
  std::string message = describe(*failures.front(), evidence.link_ends);
  if (failures.size() > 1) message += fmt::format("; and {} like it", count_of(failures.size() - 1, "more request"));
  findings.unchecked(Topic::fabric, std::move(message));
}

}  // namespace

void check_answers(const Evidence& evidence, Findings& findings) {
  using Why = Failure::Kind;
  Failures unreachable, keyless;
  std::map<PortRef, const Failure*> by_port;
  std::map<NodeIndex, Failures> duplicates, partial;
  for (const Failure& failure : evidence.snapshot.topology.failures) {
    if (is_unanswered_link(failure)) {
      by_port.try_emplace(evidence.first_plane(failure.behind.value_or(PortRef())), &failure);
    } else if (failure.kind == Why::unreachable) {
      unreachable.push_back(&failure);
    } else if (failure.kind == Why::no_key) {
      keyless.push_back(&failure);
    } else if (failure.kind == Why::link_changed && failure.behind) {
      continue;  // check_link_changes has it
    } else if (failure.node && failure.kind != Why::hop_limit && failure.kind != Why::too_large) {
      (failure.kind == Why::duplicate_guid ? duplicates : partial)[*failure.node].push_back(&failure);
    } else {
      findings.unchecked(Topic::fabric, describe(failure, evidence.link_ends));
    }
  }
  note_unreachable(evidence, unreachable, findings);
  for (const Failures& alike : group_by_cause(keyless)) {
    findings.unchecked(Topic::keys, describe(alike, evidence.link_ends));
  }
  for (const PortGroup& group : evidence.absences.silent) {
    findings.add(unanswered(evidence, group, *by_port.at(evidence.first_plane(group.ports.front()))));
  }
  for (const auto& [index, failures] : partial) findings.add(half_answering(evidence, index, failures));
  for (const auto& [index, failures] : duplicates) findings.add(duplicate_node(evidence, index, failures));
  check_port_guids(evidence, findings);

  // Only the reading of its counters shows that a node in the SA's tables has not hung.
  const Snapshot& snapshot = evidence.snapshot;
  if (snapshot.topology.source == Source::subnet_administrator &&
      (!snapshot.counters || snapshot.counters->ports.empty())) {
    findings.unchecked(Topic::fabric, "whether the nodes answer: only the subnet manager says that they are there");
  }
}

void note_discovery_failures(const Evidence& evidence, Findings& findings) {
  for (const Failures& alike : group_by_cause(evidence.snapshot.topology.failures)) {
    findings.unchecked(Topic::fabric, "all of the fabric: " + describe(alike, evidence.link_ends));
  }
}

}  // namespace ibx::check
