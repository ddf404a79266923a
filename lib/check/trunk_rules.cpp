// Trunks that have fewer cables than their like. A trunk is all the cables between two switches.
#include <algorithm>

#include "base/text.h"
#include "check/blind_spots.h"
#include "check/fabric_check.h"

namespace ibx::check {
namespace {

constexpr size_t fewest_trunks_of_a_pattern = 3;

struct Trunk {
  NodeIndex lower, upper;
  size_t cables;
};

// Of equally common numbers, the largest; and how often it occurs.
std::pair<size_t, size_t> commonest_number(const std::map<size_t, size_t>& counts) {
  return *std::ranges::max_element(counts, {}, [](const auto& one) { return std::pair(one.second, one.first); });
}

// Trunks are alike if they join the same models in the same two tiers. Those within a tier follow no rule.
auto trunks_by_sort(const FabricCheck& check) {
  const Graph& graph = check.graph;
  const auto model_of = [&](NodeIndex index) {
    return std::pair(graph.node(index).info.get(NodeInfo::device_id), graph.node(index).port_count());
  };
  using Model = decltype(model_of(0));
  std::map<std::tuple<unsigned, Model, Model>, std::vector<Trunk>> sorts;
  std::vector<NodeIndex> above;
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    if (!graph.node(index).is_switch()) continue;
    above.clear();
    for (const Port& port : graph.node(index).ports) {
      if (port.peer && check.tiers[port.peer->node] > check.tiers[index]) above.push_back(port.peer->node);
    }
    std::ranges::sort(above);
    for (auto first = above.begin(); first != above.end();) {
      const auto end = std::upper_bound(first, above.end(), *first);
      sorts[{check.tiers[index], model_of(index), model_of(*first)}].push_back(
          {index, *first, static_cast<size_t>(end - first)});
      first = end;
    }
  }
  return sorts;
}

// One switch's trunks of one sort, upwards or downwards.
struct Bundle {
  size_t trunks = 0, cables = 0;
  Trunk thickest{};

  void add(const Trunk& trunk) {
    ++trunks;
    cables += trunk.cables;
    if (trunk.cables > thickest.cables) thickest = trunk;
  }
};

void report_thin(FabricCheck& check, const Trunk& trunk, const Bundle& uplinks, size_t usual, size_t like_it) {
  std::vector<LinkEnd> ends;
  std::vector<std::string> cables;
  for (const Port& port : check.graph.node(trunk.upper).ports) {
    if (!port.peer || port.peer->node != trunk.lower) continue;
    ends.insert(ends.end(), {check.end_at(*port.peer), check.far_end(*port.peer)});
    cables.push_back(fmt::format("port {} <-> port {}", port.peer->port, ends.back().port.value_or(0)));
  }
  const LinkEnd lower = check.node_at(trunk.lower);
  Finding& finding = check.report(
      Kind::thin_trunk, link_text(lower, check.node_at(trunk.upper)), std::move(ends),
      fmt::format("{}, where {} like it have {}", count_of(trunk.cables, "cable"), count_of(like_it, "trunk"), usual),
      "look for a cable that is unplugged, dead or in a disabled port, most likely beside those that are up");
  finding.details.push_back("up: " + some_of(std::move(cables)));
  if (uplinks.thickest.cables <= usual) return;
  const std::string other = to_string(check.node_at(uplinks.thickest.upper));
  finding.details.push_back(fmt::format("{} has {} cables to {}", to_string(lower), uplinks.thickest.cables, other));
  finding.advice = fmt::format("see whether a cable to {} belongs here", other);
}

void check_alike_trunks(FabricCheck& check, std::span<const Trunk> trunks, std::optional<BlindSpots>& blind) {
  std::map<size_t, size_t> by_cables;
  for (const Trunk& trunk : trunks) ++by_cables[trunk.cables];
  const auto [usual, like_it] = commonest_number(by_cables);
  if (by_cables.begin()->first == usual) return;
  if (like_it < fewest_trunks_of_a_pattern || 3 * like_it < 2 * trunks.size()) return;

  std::map<NodeIndex, Bundle> uplinks, downlinks;
  for (const Trunk& trunk : trunks) {
    uplinks[trunk.lower].add(trunk);
    downlinks[trunk.upper].add(trunk);
  }
  std::map<size_t, size_t> by_uplinks;
  for (const auto& [index, bundle] : uplinks) ++by_uplinks[bundle.cables];
  const size_t usual_uplinks = commonest_number(by_uplinks).first;
  if (!blind) blind.emplace(check);
  for (const Trunk& trunk : trunks) {
    if (trunk.cables >= usual || blind->between(trunk.lower, trunk.upper)) continue;
    const Bundle& up = uplinks[trunk.lower];
    // A switch whose trunks are all thin was given less on purpose.
    const auto is_meant = [&trunk, wanted = usual](const Bundle& bundle) {
      return bundle.trunks > 1 ? bundle.thickest.cables < wanted : 2 * trunk.cables <= wanted;
    };
    // So is the remainder, where each switch's uplinks do not divide evenly among those above.
    const bool is_remainder = uplinks.size() > 1 && up.cables >= usual_uplinks && up.thickest.cables <= usual;
    if (is_meant(up) || is_meant(downlinks[trunk.upper]) || is_remainder) continue;
    report_thin(check, trunk, up, usual, like_it);
  }
}

}  // namespace

void check_trunks(FabricCheck& check) {
  if (check.criteria.baseline) return;
  std::optional<BlindSpots> blind;
  for (const auto& [sort, trunks] : trunks_by_sort(check)) check_alike_trunks(check, trunks, blind);
}

}  // namespace ibx::check
