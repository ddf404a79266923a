#include "routing/balance.h"

#include <algorithm>

#include "model/cables.h"
#include "model/tiers.h"

namespace ibx::routing {
namespace {

std::vector<TierLoad::Bar> histogram_of(const std::map<uint64_t, size_t>& links_by_paths) {
  constexpr uint64_t most_bars = 5;
  const uint64_t most = links_by_paths.rbegin()->first;
  const uint64_t least = most == 0 ? 0 : links_by_paths.upper_bound(0)->first;
  const uint64_t width = links_by_paths.size() <= most_bars ? 1 : (most - least) / most_bars + 1;
  std::vector<TierLoad::Bar> bars;
  for (const auto& [paths, links] : links_by_paths) {
    const uint64_t first = paths == 0 ? 0 : paths - (paths - least) % width;
    const uint64_t last = paths == 0 ? 0 : std::min(first + width - 1, most);
    if (bars.empty() || bars.back().least_paths != first) bars.push_back({first, last});
    bars.back().links += links;
  }
  return bars;
}

TierLoad load_of(const Mesh& mesh, std::span<const ChannelLoad> loads, std::span<const ChannelIndex> links) {
  TierLoad tier{.links = links.size(), .least_lids = UINT32_MAX, .busiest = mesh.port_of(links.front())};
  std::map<uint64_t, size_t> links_by_paths;
  for (const ChannelIndex link : links) {
    const auto [paths, lids] = loads[link];
    ++links_by_paths[paths];
    tier.all_paths += paths;
    tier.least_lids = std::min(tier.least_lids, lids);
    tier.most_lids = std::max(tier.most_lids, lids);
    if (paths > tier.most_paths) tier.busiest = mesh.port_of(link);
    tier.most_paths = std::max(tier.most_paths, paths);
    if (paths == 0) tier.unused.push_back(mesh.port_of(link));
  }
  tier.least_paths = links_by_paths.begin()->first;
  tier.histogram = histogram_of(links_by_paths);
  return tier;
}

// How many of the LIDs that leave by `busiest` could use another uplink without a longer path.
size_t count_movable(const Mesh& mesh, Distances& distances, std::span<const ChannelIndex> uplinks,
                     ChannelIndex busiest) {
  const Channel& crowded = mesh.channels[busiest];
  const std::vector<uint16_t> now = distances.from(crowded.to);
  std::vector<bool> has_other_way(mesh.switches.size());
  for (const ChannelIndex uplink : uplinks) {
    if (uplink == busiest) continue;
    const std::vector<uint16_t>& other = distances.from(mesh.channels[uplink].to);
    for (SwitchIndex at = 0; at < other.size(); ++at) has_other_way[at] = has_other_way[at] || other[at] <= now[at];
  }
  size_t movable = 0;
  for (const Terminal& to : mesh.terminals) {
    if (!to.is_host || mesh.plane_of(to) != mesh.switches[crowded.from].plane) continue;
    if (has_other_way[to.at] && mesh.exit_for(crowded.from, to.lid) == busiest) movable += to.lid_count;
  }
  return movable;
}

// Subnet managers balance the number of LIDs on each uplink, not the number of paths, so LIDs are what is judged.
std::optional<CrowdedUplink> find_crowded(const Mesh& mesh, std::span<const ChannelLoad> loads, Distances& distances,
                                          std::span<const ChannelIndex> uplinks) {
  constexpr uint32_t fewest_lids = 12;
  constexpr double gross_times_even = 4, gross_share = 0.9;
  const ChannelIndex busiest = std::ranges::max(uplinks, {}, [&](ChannelIndex link) { return loads[link].lids; });
  CrowdedUplink crowded{mesh.port_of(busiest), loads[busiest].lids, 0, static_cast<unsigned>(uplinks.size())};
  for (const ChannelIndex uplink : uplinks) crowded.lids_of_all_uplinks += loads[uplink].lids;
  const double limit = std::min(gross_share, gross_times_even / crowded.uplinks) * crowded.lids_of_all_uplinks;
  if (crowded.uplinks < 2 || crowded.lids < fewest_lids || crowded.lids < limit) return std::nullopt;
  return 2 * count_movable(mesh, distances, uplinks, busiest) > crowded.lids ? std::optional(crowded) : std::nullopt;
}

}  // namespace

Balance weigh_balance(const Mesh& mesh, std::span<const ChannelLoad> loads) {
  const std::vector<unsigned> tiers = find_tiers(mesh.graph);
  std::map<std::pair<unsigned, unsigned>, std::vector<ChannelIndex>> by_tiers;
  std::map<SwitchIndex, std::vector<ChannelIndex>> uplinks_of_leaves;
  for (ChannelIndex index = 0; index < mesh.channels.size(); ++index) {
    const Channel& channel = mesh.channels[index];
    if (channel.leads != Channel::Leads::to_switch || is_inside_chassis(mesh.graph, mesh.port_of(index))) continue;
    const unsigned from = tiers[mesh.switches[channel.from].node], to = tiers[mesh.switches[channel.to].node];
    by_tiers[{from, to}].push_back(index);
    if (from == 1 && to == 2) uplinks_of_leaves[channel.from].push_back(index);
  }
  Balance balance;
  for (const auto& [between, links] : by_tiers) {
    TierLoad& tier = balance.tiers.emplace_back(load_of(mesh, loads, links));
    std::tie(tier.from_tier, tier.to_tier) = between;
  }
  Distances distances(mesh);
  for (const auto& [leaf, uplinks] : uplinks_of_leaves) {
    const SwitchTables* tables = mesh.switches[leaf].tables;
    if (tables == nullptr || tables->adaptive_routing.value_or(false)) continue;
    if (const auto crowded = find_crowded(mesh, loads, distances, uplinks)) balance.crowded.push_back(*crowded);
  }
  return balance;
}

}  // namespace ibx::routing
