#pragma once

#include "check/finding.h"
#include "model/snapshot.h"
#include "routing/balance.h"

namespace ibx::routing {

// What there is to say of one fabric's routes.
struct RouteReport {
  check::Verdict verdict;
  bool has_tables = false;  // else the figures are all zero, and mean nothing
  size_t switches = 0, hosts = 0, multicast_groups = 0;
  PairCounts host_pairs, switch_pairs;
  std::map<unsigned, uint64_t> paths_by_length;
  uint64_t detours = 0;
  unsigned longest_detour = 0;
  std::vector<TierLoad> tiers;
  std::vector<NodeIndex> adaptive_switches;
  std::vector<std::string> notes;  // how far the figures hold; they are no findings
};

// `via` is for the commands that the advice gives, unless it is empty.
RouteReport judge_routes(const Snapshot& snapshot, const NodeNameMap& names, std::string_view via = {});

// For `check --routes`: adds the findings and gaps to those of the other rules.
void add_to(check::Verdict& verdict, const RouteReport& report);

}  // namespace ibx::routing
