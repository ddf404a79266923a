// An adapter that is in other partitions than its host's other adapters, so that jobs fail on its rail alone.
#include <algorithm>
#include <map>

#include "base/share.h"
#include "check/rules.h"
#include "check/rules/wording.h"
#include "model/analysis/memberships.h"
#include "wire/pkey.h"

namespace ibx::check {
namespace {

struct Sibling {
  const HostAdapter* adapter;
  Memberships pkeys;
};

// A host's adapters of one model, and the partitions that most of them are in.
struct Siblings {
  const Host* host;
  uint16_t model;
  std::vector<Sibling> all;
  std::optional<Memberships> usual;
  bool is_majority = false;
};

// None for a port that is not set up, or that runs a subnet manager, which gives itself more.
std::optional<Memberships> comparable_memberships(const Graph& graph, const Partitions& partitions, PortRef port) {
  const PKeyTable* table = partitions.find(graph.end_port(port));
  const PortInfo& info = graph.node(port.node).addressing_info(port.port);
  if (table == nullptr || info.get(PortInfo::state) != PortState::active) return std::nullopt;
  if (graph.node(port.node).announces_sm(port.port)) return std::nullopt;
  Memberships pkeys = memberships_in(table->pkeys);
  // Beside a tenant's partition, the default one carries only management.
  if (pkeys.size() > 1 && partition_of(pkeys.back()) == default_partition) pkeys.pop_back();
  return pkeys;
}

std::vector<Siblings> find_siblings(const Evidence& evidence, const Partitions& partitions) {
  std::vector<Siblings> groups;
  std::map<Memberships, size_t> in_fabric;
  for (const Host& host : evidence.hosts.all()) {
    if (host.adapters.size() < 2 || host.is_localhost() || host.is_several()) continue;
    std::map<uint16_t, std::vector<Sibling>> by_model;
    for (const HostAdapter& adapter : host.adapters) {
      auto pkeys = comparable_memberships(evidence.graph, partitions, adapter.port);
      if (!pkeys) continue;
      ++in_fabric[*pkeys];
      const uint16_t model = evidence.graph.node(adapter.port.node).info.get(NodeInfo::device_id);
      by_model[model].push_back({&adapter, *std::move(pkeys)});
    }
    for (auto& [model, all] : by_model) groups.push_back({&host, model, std::move(all)});
  }
  for (Siblings& group : groups) {
    // Where the host is split evenly, the rest of the fabric decides.
    const auto rank = [&](const Sibling& one) {
      return std::pair(static_cast<size_t>(std::ranges::count(group.all, one.pkeys, &Sibling::pkeys)),
                       in_fabric[one.pkeys]);
    };
    const Sibling& best = *std::ranges::max_element(group.all, {}, rank);
    const auto is_tied = [&](const Sibling& one) { return one.pkeys != best.pkeys && rank(one) == rank(best); };
    if (std::ranges::none_of(group.all, is_tied)) group.usual = best.pkeys;
    group.is_majority = is_most(rank(best).first, group.all.size());
  }
  return groups;
}

// How often an adapter of one name differs from its siblings. Where most do, it has another job, such as storage.
class OddAdapterCounts {
 public:
  explicit OddAdapterCounts(std::span<const Siblings> groups) {
    for (const Siblings& group : groups) {
      for (const Sibling& one : group.all) {
        for (const auto& tenant : {group.usual, std::optional<Memberships>()}) {
          Count& count = counts_[{one.adapter->name, group.model, tenant}];
          ++count.all;
          if (one.pkeys != group.usual) ++count.odd;
          if (!group.usual) break;
        }
      }
    }
  }

  // Of an adapter that differs, by the other hosts of its tenant, or else by all others. None if there is no other.
  [[nodiscard]] std::optional<bool> is_rare(const Siblings& group, const Sibling& odd) const {
    for (const auto& tenant : {group.usual, std::optional<Memberships>()}) {
      const Count& count = counts_.at({odd.adapter->name, group.model, tenant});
      if (count.all > 1) return is_most(count.all - count.odd, count.all - 1);
    }
    return std::nullopt;
  }

 private:
  struct Count {
    size_t all = 0, odd = 0;
  };
  std::map<std::tuple<std::string, uint16_t, std::optional<Memberships>>, Count> counts_;
};

// With no host to compare with, only an adapter that is like most of its siblings in all else is taken for one of them.
bool seems_one_of_them(const Graph& graph, const Siblings& group, const Sibling& odd) {
  const Sibling& usual = *std::ranges::find(group.all, group.usual, &Sibling::pkeys);
  return group.is_majority && graph.rate(odd.adapter->port).speed == graph.rate(usual.adapter->port).speed;
}

void note_unread_siblings(const Evidence& evidence, const Partitions& partitions, Findings& findings) {
  std::vector<Place> unread;
  std::string_view reason;
  for (const Failure& failure : partitions.failures) {
    const Host* host = failure.node ? evidence.hosts.of(*failure.node) : nullptr;
    if (host == nullptr || host->adapters.size() < 2) continue;
    unread.emplace_back(AtPort{evidence.end_at(failure.at())});
    reason = failure.reason;
  }
  if (unread.empty()) return;
  findings.unchecked(Topic::partitions, fmt::format("the partitions of {}: {}", to_string(unread), reason), unread);
}

}  // namespace

void check_sibling_partitions(const Evidence& evidence, Findings& findings) {
  const std::optional<Partitions>& partitions = evidence.snapshot.partitions;
  if (!partitions) return;
  // The comparison with a baseline has its own words for them.
  const Snapshot* baseline = evidence.baseline_with(&Snapshot::partitions);
  if (baseline == nullptr || baseline->partitions->tables.empty())
    note_unread_siblings(evidence, *partitions, findings);
  const std::vector<Siblings> groups = find_siblings(evidence, *partitions);
  const OddAdapterCounts odd_counts(groups);

  for (const Siblings& group : groups) {
    for (const Sibling& one : group.all) {
      if (one.pkeys == group.usual) continue;
      if (evidence.snapshot.scope) {
        const Place place = AtPort{evidence.end_at(one.adapter->port)};
        findings.unchecked(Topic::partitions,
                           fmt::format("the partitions of {}: its peers were not read", to_string(place)), {place});
        continue;
      }
      if (!group.usual) continue;
      if (!odd_counts.is_rare(group, one).value_or(seems_one_of_them(evidence.graph, group, one))) continue;
      std::string problem = fmt::format("it is in {}, where its host's other adapters are in {}",
                                        memberships_text(one.pkeys), memberships_text(*group.usual));
      const uint64_t cause = cause_named(problem);
      findings.add(
          {.kind = Kind::odd_partition,
           .places = {AtPort{evidence.end_at(one.adapter->port)}},
           .problem = std::move(problem),
           .details = {fmt::format("its port GUID is {}", to_string(evidence.graph.port(one.adapter->port).guid))},
           .advice = "list its port GUID beside theirs in the master SM's partitions.conf; an adapter that was "
                     "replaced has a new one",
           .cause = cause});
    }
  }
}

}  // namespace ibx::check
