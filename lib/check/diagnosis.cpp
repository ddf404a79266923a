#include "check/diagnosis.h"

#include <algorithm>

#include "check/evidence/evidence.h"
#include "check/folding.h"
#include "check/ignore_match.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

// What a discovery that was cut short lacks says nothing about the fabric.
std::optional<std::string> why_nothing_can_be_judged(const Topology& topology) {
  const std::vector<Failure>& failures = topology.failures;
  const auto not_run = std::ranges::find(failures, Failure::Kind::not_run, &Failure::kind);
  if (not_run != failures.end()) return not_run->reason;
  const auto lost = std::ranges::find(failures, Failure::Kind::local_port, &Failure::kind);
  if (topology.graph.size() != 0 && lost == failures.end()) return std::nullopt;
  const std::string reason = lost != failures.end() ? lost->reason : failures.empty() ? "" : failures.front().reason;
  return fmt::format("the local port failed ({}); see 'ibx ports'", reason);
}

std::vector<ManagerStanding> standings_of(const Evidence& evidence, const Managers& managers) {
  std::vector<ManagerStanding> standings;
  for (const Manager& manager : managers.all) {
    standings.push_back({static_cast<const LinkEnd&>(evidence.end_of(manager))});
    if (!manager.info) continue;
    standings.back().priority = manager.info->get(SmInfo::priority);
    standings.back().state = manager.info->get(SmInfo::state);
  }
  std::ranges::stable_sort(standings, std::greater(), [](const ManagerStanding& one) {
    return std::pair(one.state == SmState::master, one.priority);
  });
  return standings;
}

// What was read, with no findings yet.
Verdict figures_of(const Evidence& evidence) {
  const Snapshot& snapshot = evidence.snapshot;
  Verdict verdict{.nodes = evidence.graph.size()};
  for (const Cable& cable : evidence.cables.all()) {
    // The documented link_count includes the link of an aggregation node, though that is inside a switch.
    if (!cable.is_internal || is_aggregation_node(evidence.graph.node(cable.b().node))) ++verdict.links;
  }
  for (const Baseline& one : evidence.run.accepted) verdict.accepted = std::max(verdict.accepted, one.accepted_at);
  verdict.can_accept = evidence.run.can_accept;
  verdict.ports_read = snapshot.counters ? snapshot.counters->ports.size() : 0;
  if (!snapshot.managers) return verdict;
  const auto& managers = verdict.managers.emplace(standings_of(evidence, *snapshot.managers));
  if (std::ranges::count(managers, SmState::master, &ManagerStanding::state) == 1) verdict.master_sm = managers[0].at;
  return verdict;
}

void put_worst_first(std::vector<Finding>& findings) {
  struct Rank {
    Kind kind;
    size_t weight;
    std::string node;
    PortNumber port;
    Finding* finding;
  };
  std::vector<Rank> ranks;
  for (Finding& finding : findings) {
    const auto ends = finding.ends();
    const LinkEnd first = ends.empty() ? LinkEnd() : static_cast<const LinkEnd&>(*ends.front());
    ranks.push_back({finding.kind, finding.weight, first.name.value_or(""), first.port.value_or(0), &finding});
  }
  std::ranges::stable_sort(ranks, [](const Rank& a, const Rank& b) {
    if (a.kind != b.kind) return a.kind < b.kind;
    if (a.weight != b.weight) return a.weight > b.weight;
    return a.node != b.node ? naturally_before(a.node, b.node) : a.port < b.port;
  });
  std::vector<Finding> sorted;
  sorted.reserve(ranks.size());
  for (const Rank& rank : ranks) sorted.push_back(std::move(*rank.finding));
  findings = std::move(sorted);
}

void set_aside(std::vector<Finding>& findings, std::vector<Finding>& ignored, IgnoreMatch& known_faults) {
  for (Finding& finding : std::exchange(findings, {})) {
    std::vector<Finding>& list = known_faults.covers(finding) ? ignored : findings;
    list.push_back(std::move(finding));
  }
}

Verdict verdict_of(Examination examination, IgnoreMatch& known_faults) {
  const Layout* layout = examination.evidence.get();
  Verdict verdict = examination.evidence ? figures_of(*examination.evidence) : Verdict();
  set_aside(examination.findings.found, verdict.ignored, known_faults);
  verdict.ignored = fold(std::move(verdict.ignored), layout);
  verdict.findings = fold(std::move(examination.findings.found), layout);
  // An entry can be about "the fabric", which only folding makes the subject of a finding about most links.
  if (known_faults.names_the_fabric()) set_aside(verdict.findings, verdict.ignored, known_faults);
  put_worst_first(verdict.findings);
  put_worst_first(verdict.ignored);
  verdict.unchecked = std::move(examination.findings.gaps);
  return verdict;
}

}  // namespace

Examination examine(const Snapshot& snapshot, const Criteria& criteria, const RunFacts& run,
                    std::span<const Rule> rules) {
  Examination examination;
  if (const auto why = why_nothing_can_be_judged(snapshot.topology)) {
    examination.findings.unchecked(Topic::fabric, "anything: " + *why);
    return examination;
  }
  examination.evidence = std::make_shared<const Evidence>(snapshot, criteria, run);
  for (const Rule rule : rules) rule(*examination.evidence, examination.findings);
  return examination;
}

Conclusion conclude(std::vector<Examination> examinations, const IgnoreList& known_faults) {
  std::vector<const Finding*> all;
  for (const Examination& examination : examinations) {
    for (const Finding& finding : examination.findings.found) all.push_back(&finding);
  }
  IgnoreMatch match(known_faults, all);
  Conclusion conclusion;
  for (Examination& examination : examinations)
    conclusion.verdicts.push_back(verdict_of(std::move(examination), match));
  conclusion.warnings = match.unused_entries();
  return conclusion;
}

Verdict conclude(Examination examination) {
  const IgnoreList none;
  IgnoreMatch match(none, {});
  return verdict_of(std::move(examination), match);
}

}  // namespace ibx::check
