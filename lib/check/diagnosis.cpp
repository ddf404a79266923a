#include "check/diagnosis.h"

#include <algorithm>

#include "base/text.h"
#include "check/fabric_check.h"
#include "check/hardware_rules.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

// Fewer links than this can be at fault each for its own reason.
constexpr size_t fewest_links_of_one_cause = 3;

// Findings that say the same of different links.
using Alike = std::vector<Finding*>;

Finding combined(const Alike& alike, std::string subject, std::string_view advice) {
  Finding all = *alike.front();
  all.subject = std::move(subject);
  all.advice = advice;
  all.reach = alike.size();
  all.ends.clear();
  all.ports.clear();
  all.details.clear();
  all.counters.clear();
  std::vector<std::string> links;
  for (Finding* one : alike) {
    all.ends.insert(all.ends.end(), one->ends.begin(), one->ends.end());
    all.counters.insert(all.counters.end(), one->counters.begin(), one->counters.end());
    links.push_back(std::exchange(one->subject, {}));
  }
  all.details.push_back(some_of(std::move(links)));
  return all;
}

size_t count_cables(const Graph& graph, NodeIndex index) {
  return static_cast<size_t>(std::ranges::count_if(graph.node(index).ports, [&](const Port& port) {
    return port.peer && !is_aggregation_node(graph.node(port.peer->node));
  }));
}

std::string_view advice_for_the_fabric(Kind kind) {
  if (kind == Kind::inactive_link) return "read the subnet manager's log";
  if (kind == Kind::link_went_down) return "see whether the switches restarted or lost power";
  return "see that the hardware is meant for that rate, and that the subnet manager does not limit it";
}

// When most links of the fabric, or all of a switch, have the same trouble, the cables are not its cause.
void combine_alike(FabricCheck& check) {
  std::vector<Finding>& findings = check.verdict.findings;
  std::map<std::pair<Kind, std::string>, Alike> in_fabric;
  std::map<std::tuple<NodeIndex, Kind, std::string>, Alike> at_node;
  for (Finding& finding : findings) {
    if (finding.kind != Kind::inactive_link && finding.kind != Kind::link_went_down && !finding.rate) continue;
    const std::string sameness = finding.rate ? to_string(*finding.rate) : finding.problem;
    in_fabric[{finding.kind, sameness}].push_back(&finding);
    for (const PortRef port : finding.ports) at_node[{port.node, finding.kind, sameness}].push_back(&finding);
  }
  const auto are_at_least = [](const Alike& alike, size_t count) {
    return alike.size() >= std::max(count, fewest_links_of_one_cause) &&
           std::ranges::none_of(alike, [](const Finding* one) { return one->subject.empty(); });
  };
  const size_t links = check.verdict.links;
  std::vector<Finding> wider;
  for (const auto& [key, alike] : in_fabric) {
    if (!are_at_least(alike, links / 2 + 1)) continue;
    const std::string share = alike.size() == links ? "all" : fmt::format("{} of the", alike.size());
    wider.push_back(combined(alike, fmt::format("{} {} links", share, links), advice_for_the_fabric(key.first)));
  }
  for (const auto& [key, alike] : at_node) {
    const NodeIndex index = std::get<0>(key);
    if (!are_at_least(alike, count_cables(check.graph, index))) continue;
    wider.push_back(combined(alike, fmt::format("all {} links of {}", alike.size(), to_string(check.node_at(index))),
                             std::get<1>(key) == Kind::link_went_down
                                 ? "see whether that switch restarted or lost power"
                                 : "look at that switch's port settings, firmware and log before its cables"));
  }
  std::erase_if(findings, [](const Finding& finding) { return finding.subject.empty(); });
  std::ranges::move(wider, std::back_inserter(findings));
}

void put_worst_first(std::vector<Finding>& findings) {
  std::ranges::stable_sort(findings, [](const Finding& a, const Finding& b) {
    if (a.kind != b.kind) return a.kind < b.kind;
    return a.reach != b.reach ? a.reach > b.reach : naturally_before(a.subject, b.subject);
  });
}

void absorb(Finding& worse, const Finding& milder) {
  worse.details.push_back("also " + (milder.subject == worse.subject ? milder.problem : milder.message()));
  worse.details.insert(worse.details.end(), milder.details.begin(), milder.details.end());
  worse.counters.insert(worse.counters.end(), milder.counters.begin(), milder.counters.end());
  if (std::ranges::find(worse.also, milder.kind) == worse.also.end()) worse.also.push_back(milder.kind);
  if (!worse.rate) std::tie(worse.rate, worse.expected_rate) = std::tie(milder.rate, milder.expected_rate);
}

// A bad cable shows in several ways, and is one thing to mend.
void keep_one_for_each_cable(std::vector<Finding>& findings) {
  std::vector<Finding> kept;
  std::map<PortRef, size_t> owners;
  for (Finding& finding : findings) {
    const auto owned = [&](PortRef port) { return owners.contains(port); };
    if (!finding.ports.empty() && std::ranges::all_of(finding.ports, owned)) {
      absorb(kept[owners[finding.ports.front()]], finding);
      continue;
    }
    for (const PortRef port : finding.ports) owners.try_emplace(port, kept.size());
    kept.push_back(std::move(finding));
  }
  findings = std::move(kept);
}

}  // namespace

Verdict diagnose(const Snapshot& snapshot, const Criteria& criteria, const Circumstances& circumstances) {
  FabricCheck check{snapshot, criteria, circumstances};
  Verdict& verdict = check.verdict;
  const auto& failures = snapshot.topology.failures;
  const auto lost = std::ranges::find(failures, Failure::Kind::local_port, &Failure::kind);
  if (const auto none = std::ranges::find(failures, Failure::Kind::not_run, &Failure::kind); none != failures.end()) {
    verdict.unchecked.push_back({"fabric", "anything: " + none->reason});
    return std::move(verdict);
  }
  // What a discovery that was cut short lacks says nothing about the fabric.
  if (check.graph.size() == 0 || lost != failures.end()) {
    const std::string reason = lost != failures.end() ? lost->reason : failures.empty() ? "" : failures.front().reason;
    verdict.unchecked.push_back(
        {"fabric", fmt::format("anything: the local port failed ({}); see 'ibx ports', and give -y if the fabric has "
                               "an M_Key",
                               reason)});
    return std::move(verdict);
  }
  check.tiers = find_tiers(check.graph);
  verdict.nodes = check.graph.size();
  verdict.links = check.graph.links().size();
  verdict.ports_read = snapshot.counters ? snapshot.counters->ports.size() : 0;

  compare_with_baseline(check);
  check_link_changes(check);
  check_answers(check);
  check_subnet(check);
  check_link_rates(check);
  check_counters(check);
  check_management_changes(check);
  check_hosts(check);
  check_trunks(check);
  check_idle_ports(check);
  check_hardware(check);
  // Only the reading of its counters shows that a node in the SA's tables has not hung.
  if (snapshot.topology.source == Source::subnet_administrator && verdict.ports_read == 0) {
    verdict.unchecked.push_back(
        {"fabric", "whether the nodes answer: only the subnet manager says that they are there"});
  }

  put_worst_first(verdict.findings);
  combine_alike(check);
  put_worst_first(verdict.findings);
  keep_one_for_each_cable(verdict.findings);
  return std::move(verdict);
}

}  // namespace ibx::check
