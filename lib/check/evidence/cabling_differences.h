// Where a fabric differs from one baseline.
#pragma once

#include <map>

#include "check/evidence/baseline_match.h"
#include "check/evidence/port_roles.h"
#include "check/finding.h"

namespace ibx::check {

struct CablingDifferences {
  // A cable that has one end where it should be, and the other elsewhere.
  struct Move {
    PortRef kept;
    AtCable planned;
  };
  // One cable, or two that are in each other's ports.
  using Moves = std::vector<Move>;
  struct AbsentNode {
    PlaceEnd node;
    std::vector<AtCable> cables;   // `a` is in the fabric
    std::vector<PlaceEnd> beyond;  // only it led to them
  };
  struct Replacement {
    PlaceEnd was;
    NodeIndex is;
  };
  // A member as the baseline names it, and the nodes that it is.
  struct Member {
    PlaceEnd end;
    std::vector<NodeIndex> nodes;
  };

  // It says how the fabric is meant to be, and not just how it once was.
  [[nodiscard]] bool is_intent() const { return is_plan || is_accepted; }

  bool is_plan = false, is_accepted = false;
  std::vector<Moves> moves;
  std::vector<AtCable> missing_cables;  // both their nodes are there
  std::vector<AbsentNode> absent_nodes;
  std::vector<Replacement> replacements;
  std::vector<PortRef> used_spare_ports;
  std::vector<Gap> gaps;

  std::vector<Member> members;
  std::vector<bool> is_listed;         // by node; empty if nothing could be compared
  std::map<PortRef, RateFloor> rates;  // at both ends of each cable that it accounts for
  std::set<PortRef> ports;             // all that it speaks of
  // For ports whose far end is silent: who should be there, and who can be reached only through it.
  std::map<PortRef, PlaceEnd> behind;
  std::map<PortRef, std::vector<PlaceEnd>> hidden;
};

// `others` are the further fabrics of this run, to which parts of a plan may belong.
CablingDifferences compare_cabling(const Baseline& baseline, const Layout& layout, const PortRoles& roles,
                                   std::span<const Snapshot> others);

}  // namespace ibx::check
