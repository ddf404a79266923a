#include "check/evidence/trunk_peers.h"

#include <algorithm>

#include "base/share.h"

namespace ibx::check {
namespace {

constexpr size_t fewest_trunks_of_a_pattern = 3;
// With fewer trunks alike than this, the fabric has two designs, and neither is a fault.
constexpr Share clear_majority{2, 3};
// Enough peers to tell which switches a leaf should reach, at a cost that does not grow with the fabric.
constexpr size_t most_peers_asked = 12;

bool is_pattern(size_t alike, size_t all) {
  return alike >= fewest_trunks_of_a_pattern && Share{alike, all} >= clear_majority;
}

// The commonest of some numbers, the largest of equally common ones; and how often it occurs.
template <typename Numbers>
std::pair<size_t, size_t> commonest_number(Numbers numbers) {
  std::map<size_t, size_t> counts;
  for (const size_t number : numbers) ++counts[number];
  if (counts.empty()) return {};
  return *std::ranges::max_element(counts, {}, [](const auto& one) { return std::pair(one.second, one.first); });
}

std::vector<size_t> sizes_of(const std::map<NodeIndex, size_t>& trunks) {
  std::vector<size_t> sizes;
  for (const auto& [far, cables] : trunks) sizes.push_back(cables);
  return sizes;
}

// One switch's trunks of one sort, upwards or downwards.
struct TrunkTotals {
  size_t trunks = 0, cables = 0, thickest = 0;
  NodeIndex thickest_to = 0;

  void add(NodeIndex far, size_t size) {
    ++trunks;
    cables += size;
    if (size > thickest) std::tie(thickest, thickest_to) = std::tie(size, far);
  }
};

}  // namespace

TrunkPeers::TrunkPeers(const Layout& layout)
    : layout_(layout), above_(layout.graph.size()), below_(layout.graph.size()) {
  for (const Cable& cable : layout.cables.all()) {
    NodeIndex lower = layout.cables.first_chip(cable.a().node), upper = layout.cables.first_chip(cable.b().node);
    if (layout.tiers[upper] < layout.tiers[lower]) std::swap(lower, upper);
    // Trunks within a tier follow no rule.
    if (cable.is_internal || !layout.is_switch(lower) || layout.tiers[lower] == layout.tiers[upper]) continue;
    ++above_[lower][upper];
    ++below_[upper][lower];
  }
}

size_t TrunkPeers::cables_between(NodeIndex lower, NodeIndex upper) const {
  const auto found = above_[lower].find(upper);
  return found != above_[lower].end() ? found->second : 0;
}

size_t TrunkPeers::likely_cables(NodeIndex lower, NodeIndex upper) const {
  const auto is_below_upper = [&](const auto& peer) { return below_[upper].contains(peer.first); };
  const auto shares_a_peer = [&](const auto& own) { return std::ranges::any_of(below_[own.first], is_below_upper); };
  if (!std::ranges::any_of(above_[lower], shares_a_peer)) return 0;
  return std::max(commonest_number(sizes_of(below_[upper])).first, commonest_number(sizes_of(above_[lower])).first);
}

void TrunkPeers::find_thin(std::span<const Trunk> alike, std::vector<ThinTrunk>& thin) const {
  std::vector<size_t> sizes, totals;
  std::map<NodeIndex, TrunkTotals> uplinks, downlinks;
  for (const Trunk& trunk : alike) {
    sizes.push_back(trunk.cables);
    uplinks[trunk.lower].add(trunk.upper, trunk.cables);
    downlinks[trunk.upper].add(trunk.lower, trunk.cables);
  }
  const auto [usual, peers] = commonest_number(sizes);
  if (!is_pattern(peers, alike.size())) return;
  for (const auto& [index, own] : uplinks) totals.push_back(own.cables);
  const size_t usual_uplinks = commonest_number(totals).first;
  for (const Trunk& trunk : alike) {
    if (trunk.cables >= usual) continue;
    const TrunkTotals& up = uplinks[trunk.lower];
    // A switch whose trunks are all thin was given less on purpose.
    const auto is_meant = [&trunk, wanted = usual](const TrunkTotals& own) {
      return own.trunks > 1 ? own.thickest < wanted : !is_most(trunk.cables, wanted);
    };
    // So is the remainder, where each switch's uplinks do not divide evenly among those above.
    const bool is_remainder = uplinks.size() > 1 && up.cables >= usual_uplinks && up.thickest <= usual;
    if (is_meant(up) || is_meant(downlinks[trunk.upper]) || is_remainder) continue;
    thin.push_back({trunk.lower, trunk.upper, trunk.cables, usual, peers,
                    up.thickest > usual ? std::optional(up.thickest_to) : std::nullopt});
  }
}

// A switch should reach all that its peers reach: the switches of its size below one of its own upper switches.
void TrunkPeers::find_absent(NodeIndex lower, std::vector<ThinTrunk>& thin) const {
  const Trunks& own = above_[lower];
  const auto fullest = std::ranges::max_element(own, {}, [this](const auto& one) { return below_[one.first].size(); });
  std::map<NodeIndex, std::vector<size_t>> lacking;  // what each peer has to a switch that this one does not reach
  size_t peers = 0;
  for (const auto& [peer, cables] : below_[fullest->first]) {
    if (peer == lower || layout_.graph.node(peer).port_count() != layout_.graph.node(lower).port_count()) continue;
    for (const auto& [upper, size] : above_[peer]) {
      if (!own.contains(upper)) lacking[upper].push_back(size);
    }
    if (++peers == most_peers_asked) break;
  }
  for (const auto& [upper, sizes] : lacking) {
    // With just two peers, both must have it.
    if (!is_pattern(sizes.size(), peers) && !(peers == 2 && sizes.size() == 2)) continue;
    const size_t usual = commonest_number(sizes).first;
    const auto thickest = std::ranges::max_element(own, {}, [](const auto& one) { return one.second; });
    thin.push_back({lower, upper, 0, usual, below_[upper].size(),
                    thickest->second > usual ? std::optional(thickest->first) : std::nullopt});
  }
}

std::vector<ThinTrunk> TrunkPeers::evidently_thin() const {
  // Trunks are alike if they join the same models in the same two tiers.
  const auto model_of = [this](NodeIndex index) {
    const Node& node = layout_.graph.node(index);
    return std::pair(node.info.get(NodeInfo::device_id), node.port_count());
  };
  using Model = decltype(model_of(0));
  std::map<std::tuple<unsigned, Model, Model>, std::vector<Trunk>> sorts;
  std::vector<ThinTrunk> thin;
  for (NodeIndex lower = 0; lower < above_.size(); ++lower) {
    for (const auto& [upper, cables] : above_[lower]) {
      sorts[{layout_.tiers[lower], model_of(lower), model_of(upper)}].push_back({lower, upper, cables});
    }
    if (!above_[lower].empty()) find_absent(lower, thin);
  }
  for (const auto& [sort, alike] : sorts) find_thin(alike, thin);
  return thin;
}

}  // namespace ibx::check
