// How the subnet's management differs from the baseline's: its managers, and the partitions that they have set up.
#include <algorithm>
#include <iterator>
#include <set>

#include "base/text.h"
#include "check/fabric_check.h"
#include "wire/pkey.h"

namespace ibx::check {
namespace {

struct KnownManager {
  LinkEnd at;
  std::optional<SmInfo> info;

  [[nodiscard]] bool is_master() const { return info && info->get(SmInfo::state) == SmState::master; }
  [[nodiscard]] std::string with_priority() const {
    return to_string(at) + (info ? fmt::format(" (priority {})", info->get(SmInfo::priority)) : "");
  }
};
using ManagersByGuid = std::map<Guid, KnownManager>;  // by port GUID

ManagersByGuid managers_by_guid(const FabricCheck& check, const Graph& graph, const Managers& managers) {
  ManagersByGuid known;
  for (const Manager& manager : managers.all) {
    if (manager.port) {
      known[graph.port(*manager.port).guid] = {check.end_in(graph, *manager.port), manager.info};
    } else if (manager.info) {
      const Guid guid = manager.info->get(SmInfo::guid);
      known[guid] = {{.guid = guid}, manager.info};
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
  const auto index = snapshot.graph().find(at.guid.value_or(Guid{}));
  if (!index) return false;
  const Node& node = snapshot.graph().node(*index);
  return at.port.value_or(0) <= node.port_count() && node.is_addressed(at.port.value_or(0));
}

class ManagerComparison {
 public:
  ManagerComparison(FabricCheck& check, const Snapshot& baseline, const Managers& then, const Managers& now)
      : check_(check),
        baseline_(baseline),
        then_(managers_by_guid(check, baseline.graph(), then)),
        now_(managers_by_guid(check, check.graph, now)) {}

  void run() {
    const auto old_master = only_master_of(then_);
    const auto master = only_master_of(now_);
    if (old_master && master && old_master != master) report_move(*old_master, *master);
    for (const auto& [guid, manager] : now_) {
      if (const auto was = then_.find(guid); was != then_.end()) {
        compare_priority(was->second, manager);
      } else if (!told_.contains(guid) && would_show(baseline_, manager.at)) {
        check_.report(Kind::new_sm, manager.with_priority(), {manager.at},
                      "it runs a subnet manager that the baseline does not have",
                      "find out who started it, and stop it unless it has the same configuration as the others");
      }
    }
    for (const auto& [guid, manager] : then_) {
      // With none left, that is the finding.
      if (!now_.contains(guid) && !told_.contains(guid) && !now_.empty()) report_gone(manager);
    }
  }

 private:
  void report_move(Guid from, Guid to) {
    const KnownManager& was = then_.at(from);
    const KnownManager& is = now_.at(to);
    const bool is_stranger = !then_.contains(to) && would_show(baseline_, is.at);
    Finding& finding = check_.report(
        Kind::moved_master_sm, "the fabric", {is.at, was.at},
        fmt::format("the master SM is on {}, where the baseline has {}", is.with_priority(), was.with_priority()),
        is_stranger ? "find out who started it; unless it is meant to be master, stop it"
                    : "read the log of the former master to learn why it gave way");
    told_ = {from, to};
    if (is_stranger) {
      finding.details.push_back("the baseline has no manager on " + to_string(is.at));
      finding.also.push_back(Kind::new_sm);
    }
    if (!now_.contains(from) && would_show(check_.snapshot, was.at)) {
      finding.details.push_back(fmt::format("the manager on {} is gone", to_string(was.at)));
      finding.also.push_back(Kind::missing_sm);
    }
  }

  void report_gone(const KnownManager& manager) {
    if (!would_show(check_.snapshot, manager.at)) {
      return check_.verdict.unchecked.push_back(
          {"managers", fmt::format("whether the subnet manager on {} still runs", to_string(manager.at))});
    }
    check_.report(Kind::missing_sm, to_string(manager.at), {manager.at},
                  "the subnet manager that the baseline has here is gone",
                  "start it again, or it cannot take over when the master fails");
  }

  void compare_priority(const KnownManager& was, const KnownManager& is) {
    if (!was.info || !is.info || was.info->get(SmInfo::priority) == is.info->get(SmInfo::priority)) return;
    check_.report(Kind::changed_sm_priority, to_string(is.at), {is.at},
                  fmt::format("its subnet manager has priority {}, where the baseline has {}",
                              is.info->get(SmInfo::priority), was.info->get(SmInfo::priority)),
                  "see that the manager that should be master still has the highest");
  }

  FabricCheck& check_;
  const Snapshot& baseline_;
  ManagersByGuid then_, now_;
  std::set<Guid> told_;
};

using PKeys = std::vector<uint16_t>;

// Their order is the subnet manager's affair.
PKeys sorted_pkeys(PKeys pkeys) {
  std::erase_if(pkeys, [](uint16_t pkey) { return partition_of(pkey) == 0; });
  std::ranges::sort(pkeys);
  pkeys.erase(std::unique(pkeys.begin(), pkeys.end()), pkeys.end());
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

void report_pkey_change(FabricCheck& check, const std::string& change, std::span<const PortRef> ports) {
  std::vector<LinkEnd> ends;
  std::vector<std::string> names;
  for (const PortRef port : ports) {
    ends.push_back(check.end_at(port));
    names.push_back(to_string(ends.back()));
  }
  Finding& finding =
      check.report(Kind::changed_pkeys, ports.size() == 1 ? names.front() : count_of(ports.size(), "port"),
                   std::move(ends), "P_Keys changed since the baseline: " + change,
                   "compare the master SM's partitions.conf with what is meant; if it is right, update the baseline");
  finding.reach = ports.size();
  if (ports.size() > 1) finding.details.push_back(some_of(std::move(names)));
}

void compare_partitions(FabricCheck& check, const Graph& graph_then, const Partitions& then) {
  std::vector<Gap>& gaps = check.verdict.unchecked;
  if (then.tables.empty()) return;
  if (!check.snapshot.partitions) return gaps.push_back({"partitions", "the P_Keys: the file does not have them"});
  const Partitions& now = *check.snapshot.partitions;
  if (!now.failures.empty()) {
    const Failure& first = now.failures.front();
    std::vector<std::string> unread;
    for (const Failure& failure : now.failures) unread.push_back(to_string(check.end_at(failure.at())));
    const std::string whose = first.kind == Failure::Kind::not_run ? "" : " of " + some_of(std::move(unread));
    gaps.push_back({"partitions", fmt::format("the P_Keys{}: {}", whose, first.reason)});
  }
  std::map<std::string, std::vector<PortRef>> by_change;
  for (const PKeyTable& table : now.tables) {
    const auto node = graph_then.find(check.graph.node(table.port.node).guid());
    const PKeyTable* was = node ? then.find({*node, table.port.port}) : nullptr;
    if (was == nullptr || was->pkeys == table.pkeys) continue;
    if (std::string change = pkey_change(was->pkeys, table.pkeys); !change.empty()) {
      by_change[std::move(change)].push_back(table.port);
    }
  }
  for (const auto& [change, ports] : by_change) report_pkey_change(check, change, ports);
}

}  // namespace

void check_management_changes(FabricCheck& check) {
  const Snapshot* baseline = check.baseline_snapshot;
  if (baseline == nullptr) return;
  if (baseline->managers && check.snapshot.managers) {
    ManagerComparison(check, *baseline, *baseline->managers, *check.snapshot.managers).run();
  }
  if (baseline->partitions) compare_partitions(check, baseline->graph(), *baseline->partitions);
}

}  // namespace ibx::check
