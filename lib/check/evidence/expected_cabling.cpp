#include "check/evidence/expected_cabling.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/share.h"

namespace ibx::check {
namespace {

bool has_node(const CablingDifferences& one, NodeIndex node) { return !one.is_listed.empty() && one.is_listed[node]; }

// A file of several fabrics is compared part by part, since an adapter with two ports can join them into one graph.
Baseline part_of(const Baseline& whole, const Snapshot& own) {
  Baseline part = Baseline::of(own.graph());
  part.is_listing = whole.is_listing;
  part.snapshots.push_back({.topology = {own.graph()}});
  return part;
}

void note_other_fabrics(const Baseline& baseline, const Snapshot& own, const RunFacts& run, std::vector<Gap>& gaps) {
  for (const Snapshot& saved : baseline.snapshots) {
    const auto is_this = [&](const Snapshot& taken) { return baseline.snapshot_of(taken.graph()) == &saved; };
    if (&saved == &own || std::ranges::any_of(run.all_fabrics, is_this)) continue;
    gaps.push_back(
        {Topic::baseline, fmt::format("the fabric that the baseline has on {}: this run did not reach it", saved.via)});
  }
}

}  // namespace

ExpectedCabling::ExpectedCabling(const Layout& layout, const PortRoles& roles, const Criteria& criteria,
                                 const RunFacts& run)
    : layout_(layout) {
  std::vector<const Baseline*> baselines;
  for (const Baseline& baseline : criteria.baselines) baselines.push_back(&baseline);
  for (const Baseline& baseline : run.accepted) baselines.push_back(&baseline);
  if (run.remembered != nullptr) baselines.push_back(run.remembered);
  std::ranges::stable_sort(baselines, std::greater(),
                           [](const Baseline* one) { return one->is_plan || one->accepted_at; });
  for (const Baseline* baseline : baselines) {
    const Snapshot* own = baseline->snapshot_of(layout.graph);
    if (own != nullptr) snapshots_.push_back(own);
    const bool is_of_several = own != nullptr && baseline->snapshots.size() > 1;
    if (is_of_several) note_other_fabrics(*baseline, *own, run, gaps_);
    CablingDifferences found = is_of_several ? compare_cabling(part_of(*baseline, *own), layout, roles, {})
                                             : compare_cabling(*baseline, layout, roles, run.all_fabrics);
    drop_what_is_settled(found);
    comparisons_.push_back(std::move(found));
  }
  std::ranges::stable_sort(snapshots_, {}, [](const Snapshot* one) { return one->time.value_or(WallTime::max()); });
}

void ExpectedCabling::drop_what_is_settled(CablingDifferences& later) const {
  const auto is_settled = [this](const AtCable& cable) {
    const auto a = cable.a.ref(), b = cable.b.ref();
    return (a && speaks_of(*a)) || (b && speaks_of(*b));
  };
  std::erase_if(later.moves, [this](const auto& moves) { return speaks_of(moves.front().kept); });
  std::erase_if(later.missing_cables, is_settled);
  std::erase_if(later.absent_nodes, [&](const auto& absent) { return std::ranges::all_of(absent.cables, is_settled); });
  for (const CablingDifferences& earlier : comparisons_) {
    std::erase_if(later.replacements, [&](const auto& one) {
      return std::ranges::count(earlier.replacements, one.is, &CablingDifferences::Replacement::is) != 0;
    });
  }
}

bool ExpectedCabling::lists(NodeIndex node) const {
  return std::ranges::any_of(comparisons_, [node](const auto& one) { return has_node(one, node); });
}

bool ExpectedCabling::speaks_of(PortRef port) const {
  return std::ranges::any_of(comparisons_,
                             [&](const auto& one) { return one.ports.contains(layout_.first_plane(port)); });
}

bool ExpectedCabling::is_planned_in_full(NodeIndex node) const {
  size_t cables = 0, planned = 0;
  for (unsigned number = 1; number <= layout_.graph.node(node).port_count(); ++number) {
    const Cable* cable = layout_.cables.at({node, static_cast<PortNumber>(number)});
    if (cable == nullptr || cable->is_internal) continue;
    ++cables;
    const auto has_it = [cable](const auto& one) { return one.is_intent() && one.rates.contains(cable->a()); };
    if (std::ranges::any_of(comparisons_, has_it)) ++planned;
  }
  return is_most(planned, cables);
}

std::span<const CablingDifferences> ExpectedCabling::deciding() const {
  const auto plans = static_cast<size_t>(std::ranges::count_if(comparisons_, &CablingDifferences::is_intent));
  return plans != 0 ? comparisons().first(plans) : comparisons();
}

bool ExpectedCabling::is_new(NodeIndex node) const {
  return std::ranges::any_of(deciding(), [](const auto& one) { return !one.is_listed.empty(); }) &&
         std::ranges::none_of(deciding(), [node](const auto& one) { return has_node(one, node); });
}

bool ExpectedCabling::is_new(const Cable& cable) const {
  const auto has_both_nodes = [&](const auto& one) {
    // Nobody writes the links inside a chassis into a plan.
    return has_node(one, cable.a().node) && has_node(one, cable.b().node) && !(one.is_plan && cable.is_internal);
  };
  return std::ranges::any_of(deciding(), has_both_nodes) &&
         std::ranges::none_of(deciding(), [&](const auto& one) { return one.rates.contains(cable.a()); });
}

const PlaceEnd* ExpectedCabling::behind(PortRef port) const {
  for (const CablingDifferences& one : comparisons_) {
    if (const auto found = one.behind.find(layout_.first_plane(port)); found != one.behind.end()) return &found->second;
  }
  return nullptr;
}

std::span<const PlaceEnd> ExpectedCabling::hidden_behind(PortRef port) const {
  for (const CablingDifferences& one : comparisons_) {
    if (const auto found = one.hidden.find(port); found != one.hidden.end()) return found->second;
  }
  return {};
}

}  // namespace ibx::check
