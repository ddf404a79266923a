// How the subnet's management differs from the baseline's: its managers, and the partitions that they have set up.
#include <algorithm>
#include <iterator>
#include <set>

#include "base/sorted.h"
#include "base/text.h"
#include "check/rules.h"
#include "check/rules/wording.h"
#include "wire/pkey.h"

namespace ibx::check {
namespace {

struct KnownManager {
  PlaceEnd at;
  std::optional<SmInfo> info;

  [[nodiscard]] bool is_master() const { return info && info->get(SmInfo::state) == SmState::master; }
  [[nodiscard]] std::string priority_text() const {
    return info ? fmt::format(" (priority {})", info->get(SmInfo::priority)) : "";
  }
};
using ManagersByGuid = std::map<Guid, KnownManager>;  // by port GUID

ManagersByGuid managers_by_guid(const Evidence& evidence, const Graph& graph, const Managers& managers) {
  ManagersByGuid known;
  for (const Manager& manager : managers.all) {
    if (manager.port) {
      known[graph.port(*manager.port).guid] = {evidence.end_in(graph, *manager.port), manager.info};
    } else if (manager.info) {
      const Guid guid = manager.info->get(SmInfo::guid);
      known[guid] = {{{.guid = guid}}, manager.info};
    }
  }
  return known;
}

std::optional<Guid> only_master_of(const ManagersByGuid& managers) {
  const auto is_master = [](const auto& entry) { return entry.second.is_master(); };
  if (std::ranges::count_if(managers, is_master) != 1) return std::nullopt;
  return std::ranges::find_if(managers, is_master)->first;
}

// Whether a snapshot would show a manager on this port, if there were one.
bool would_show(const Snapshot& snapshot, const LinkEnd& at) {
  if (snapshot.topology.failures.empty()) return true;
  const auto port = snapshot.graph().find(at.guid.value_or(Guid{}), at.port.value_or(0));
  return port && snapshot.graph().node(port->node).is_addressed(port->port);
}

class ManagerComparison {
 public:
  ManagerComparison(const Evidence& evidence, const Snapshot& baseline, Findings& findings)
      : present_(evidence.snapshot),
        baseline_(baseline),
        name_(baseline_name(evidence)),
        then_(managers_by_guid(evidence, baseline.graph(), baseline.managers.value_or(Managers()))),
        now_(managers_by_guid(evidence, evidence.graph, present_.managers.value_or(Managers()))),
        findings_(findings) {}

  void run() {
    const auto old_master = only_master_of(then_);
    const auto master = only_master_of(now_);
    if (old_master && master && old_master != master) report_move(*old_master, *master);
    for (const auto& [guid, manager] : now_) {
      if (const auto was = then_.find(guid); was != then_.end()) {
        compare_priority(was->second, manager);
      } else if (!told_.contains(guid) && would_show(baseline_, manager.at)) {
        report(Kind::new_sm, manager,
               fmt::format("it runs a subnet manager{} that {} does not have", manager.priority_text(), name_),
               "find out who started it, and stop it unless it has the same configuration as the others");
      }
    }
    for (const auto& [guid, manager] : then_) {
      // With none left, that is the finding.
      if (!now_.contains(guid) && !told_.contains(guid) && !now_.empty()) report_gone(manager);
    }
  }

 private:
  void report(Kind kind, const KnownManager& manager, std::string problem, std::string advice) {
    findings_.add(
        {.kind = kind, .places = {AtPort{manager.at}}, .problem = std::move(problem), .advice = std::move(advice)});
  }

  void report_move(Guid from, Guid to) {
    const KnownManager& was = then_.at(from);
    const KnownManager& is = now_.at(to);
    const bool is_new = !then_.contains(to) && would_show(baseline_, is.at);
    Finding finding{.kind = Kind::moved_master_sm,
                    .subject = {AtFabric()},
                    .places = {AtPort{is.at}, AtPort{was.at}},
                    .problem = fmt::format("the master SM is on {}{}, where {} has {}{}", to_string(is.at),
                                           is.priority_text(), name_, to_string(was.at), was.priority_text()),
                    .advice = is_new ? "find out who started it; unless it is meant to be master, stop it"
                                     : "read the log of the former master to learn why it gave way"};
    told_ = {from, to};
    if (is_new) {
      finding.details.push_back(fmt::format("{} has no manager on {}", name_, to_string(is.at)));
      finding.also.push_back(Kind::new_sm);
    }
    if (!now_.contains(from) && would_show(present_, was.at)) {
      finding.details.push_back(fmt::format("the manager on {} is gone", to_string(was.at)));
      finding.also.push_back(Kind::missing_sm);
    }
    findings_.add(std::move(finding));
  }

  void report_gone(const KnownManager& manager) {
    if (!would_show(present_, manager.at)) {
      return findings_.unchecked(Topic::managers,
                                 fmt::format("whether the subnet manager on {} still runs", to_string(manager.at)));
    }
    report(Kind::missing_sm, manager, fmt::format("the subnet manager that {} has here is gone", name_),
           "start it again, or it cannot take over when the master fails");
  }

  void compare_priority(const KnownManager& was, const KnownManager& is) {
    if (!was.info || !is.info || was.info->get(SmInfo::priority) == is.info->get(SmInfo::priority)) return;
    report(Kind::changed_sm_priority, is,
           fmt::format("its subnet manager has priority {}, where {} has {}", is.info->get(SmInfo::priority), name_,
                       was.info->get(SmInfo::priority)),
           "see that the manager that should be master still has the highest");
  }

  const Snapshot& present_;
  const Snapshot& baseline_;
  std::string_view name_;
  ManagersByGuid then_, now_;
  std::set<Guid> told_;
  Findings& findings_;
};

using PKeys = std::vector<uint16_t>;

// Their order is the subnet manager's affair.
PKeys sorted_pkeys(PKeys pkeys) {
  std::erase_if(pkeys, [](uint16_t pkey) { return partition_of(pkey) == 0; });
  sort_unique(pkeys);
  return pkeys;
}

// "lost 0x8001; gained 0x8002", or nothing.
std::string pkey_change(const PKeys& before, const PKeys& after) {
  const PKeys then = sorted_pkeys(before);
  const PKeys now = sorted_pkeys(after);
  const auto only_in = [](const PKeys& these, const PKeys& those) {
    std::vector<std::string> texts;
    for (const uint16_t pkey : these) {
      if (std::ranges::binary_search(those, pkey)) continue;
      texts.push_back(fmt::format("{:#06x} ({})", pkey, is_full_member(pkey) ? "full" : "limited"));
    }
    return join(texts, ", ");
  };
  std::vector<std::string> parts;
  if (const std::string lost = only_in(then, now); !lost.empty()) parts.push_back("lost " + lost);
  if (const std::string gained = only_in(now, then); !gained.empty()) parts.push_back("gained " + gained);
  return join(parts, "; ");
}

void note_unread_pkeys(const Evidence& evidence, const Partitions& now, Findings& findings) {
  if (now.failures.empty()) return;
  const Failure& first = now.failures.front();
  if (first.kind == Failure::Kind::not_run) return findings.unchecked(Topic::partitions, "the P_Keys: " + first.reason);
  std::vector<Place> unread;
  for (const Failure& failure : now.failures) unread.emplace_back(AtPort{evidence.end_at(failure.at())});
  findings.unchecked(Topic::partitions, fmt::format("the P_Keys of {}: {}", list_of(unread), first.reason), unread);
}

void compare_partitions(const Evidence& evidence, const Graph& graph_then, const Partitions& then, Findings& findings) {
  if (then.tables.empty()) return;
  const std::optional<Partitions>& now = evidence.snapshot.partitions;
  if (!now) return findings.unchecked(Topic::partitions, "the P_Keys: the file does not have them");
  note_unread_pkeys(evidence, *now, findings);

  for (const PKeyTable& table : now->tables) {
    const auto port_then = same_port(evidence.graph, table.port, graph_then);
    const PKeyTable* was = port_then ? then.find(*port_then) : nullptr;
    const std::string change = was == nullptr || was->pkeys == table.pkeys ? "" : pkey_change(was->pkeys, table.pkeys);
    if (change.empty()) continue;
    findings.add(
        {.kind = Kind::changed_pkeys,
         .places = {AtPort{evidence.end_at(table.port)}},
         .problem = "P_Keys changed since the baseline: " + change,
         .advice = "compare the master SM's partitions.conf with what is meant; if it is right, update the baseline",
         .cause = cause_named(change)});
  }
}

}  // namespace

void check_management_changes(const Evidence& evidence, Findings& findings) {
  const Snapshot* with_managers = evidence.baseline_with(&Snapshot::managers);
  if (with_managers != nullptr && evidence.snapshot.managers)
    ManagerComparison(evidence, *with_managers, findings).run();
  if (const Snapshot* baseline = evidence.baseline_with(&Snapshot::partitions);
      baseline != nullptr && baseline->partitions) {
    compare_partitions(evidence, baseline->graph(), *baseline->partitions, findings);
  }
}

}  // namespace ibx::check
