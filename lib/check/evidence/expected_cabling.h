// What all baselines together say of a fabric's cabling.
#pragma once

#include "check/criteria.h"
#include "check/evidence/cabling_differences.h"

namespace ibx::check {

class ExpectedCabling {
 public:
  ExpectedCabling(const Layout& layout, const PortRoles& roles, const Criteria& criteria, const RunFacts& run);

  // Plans and accepted fabrics first. Each has only the differences at ports of which no earlier one speaks.
  [[nodiscard]] std::span<const CablingDifferences> comparisons() const { return comparisons_; }
  // Baselines of fabrics that this run did not look at.
  [[nodiscard]] std::span<const Gap> gaps() const { return gaps_; }
  // This fabric as the baselines' files have it, oldest first.
  [[nodiscard]] std::span<const Snapshot* const> snapshots() const { return snapshots_; }

  [[nodiscard]] bool lists(NodeIndex node) const;
  [[nodiscard]] bool speaks_of(PortRef port) const;
  // A plan or the accepted fabric has most cables of this switch, so a port that it leaves out is meant to be empty.
  [[nodiscard]] bool is_planned_in_full(NodeIndex node) const;
  // Where there is a plan or an accepted fabric, only those can say that a node or cable belongs here.
  [[nodiscard]] bool is_new(NodeIndex node) const;
  [[nodiscard]] bool is_new(const Cable& cable) const;

  // For a port whose far end is silent; null if no baseline says.
  [[nodiscard]] const PlaceEnd* behind(PortRef port) const;
  [[nodiscard]] std::span<const PlaceEnd> hidden_behind(PortRef port) const;

 private:
  void drop_what_is_settled(CablingDifferences& later) const;
  [[nodiscard]] std::span<const CablingDifferences> deciding() const;

  const Layout& layout_;
  std::vector<CablingDifferences> comparisons_;
  std::vector<Gap> gaps_;
  std::vector<const Snapshot*> snapshots_;
};

}  // namespace ibx::check
