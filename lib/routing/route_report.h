#pragma once

#include "model/snapshot.h"
#include "routing/balance.h"
#include "routing/credit_loops.h"

namespace ibx::routing {

// What there is to say of one fabric's routes.
struct RouteReport {
  std::string why_no_tables;  // if there are none; the figures are then all zero, and mean nothing
  size_t switches = 0, hosts = 0, multicast_groups = 0;
  PairCounts host_pairs, switch_pairs;
  // Those that share no partition, whatever their routes. None unless the P_Key table of each end was read.
  std::optional<uint64_t> separated_host_pairs, separated_switch_pairs;
  std::map<unsigned, uint64_t> paths_by_length;
  uint64_t detours = 0;
  unsigned longest_detour = 0;
  std::vector<TierLoad> tiers;
  size_t private_table_switches = 0;  // that may use such tables, so that routes through them are unknown
  std::vector<NodeIndex> adaptive_switches;
  std::vector<std::string> notes;  // how far the figures hold; they are no findings

  std::vector<RouteFault> faults;
  std::vector<CreditLoop> credit_loops;
  std::string why_lanes_are_unknown;
  std::vector<TreeFault> tree_faults;
  std::vector<CrowdedUplink> crowded;
  std::vector<PortRef> left_out;  // hosts' ports with no Active link, or no LID of their own

  [[nodiscard]] bool has_tables() const { return why_no_tables.empty(); }
};

RouteReport survey_all_routes(const Snapshot& snapshot);

}  // namespace ibx::routing
