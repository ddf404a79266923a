// All that is worked out about a fabric before any rule runs.
#pragma once

#include "check/advice.h"
#include "check/evidence/absences.h"
#include "check/evidence/counter_history.h"
#include "check/evidence/rate_peers.h"

namespace ibx::check {

// It refers to the snapshots and the criteria. Each member may use those above it.
struct Evidence : Layout {
  Evidence(const Snapshot& taken, const Criteria& held_to, const RunFacts& facts);

  const Criteria& criteria;
  const RunFacts run;
  const Commands commands{graph, run.port_options};
  const PortRoles roles{*this};
  const ExpectedCabling expected{*this, roles, criteria, run};
  const std::vector<LinkChange> link_changes = find_link_changes(*this, run.earlier);
  // The links that are up and lead to no node that tells who it is, with who that should be.
  const std::map<PortRef, PlaceEnd> silent_ports = find_silent_ports();
  const HostPeers host_peers{*this};
  const Absences absences{{*this, roles, expected, link_changes, host_peers, silent_ports}};
  const RatePeers rate_peers{*this};
  const CounterHistory counters{*this, run.earlier, expected.snapshots()};

  // The node at the other end, or the one that should be there; else an unknown one.
  [[nodiscard]] PlaceEnd far_end(PortRef port) const;
  // The cable at this port, with its leading end first.
  [[nodiscard]] AtCable cable_at(PortRef port) const;
  // The oldest baseline of this fabric that has this part; null if none has.
  template <typename Part>
  [[nodiscard]] const Snapshot* baseline_with(std::optional<Part> Snapshot::*part) const {
    for (const Snapshot* baseline : expected.snapshots()) {
      if (baseline->*part) return baseline;
    }
    return nullptr;
  }

 private:
  [[nodiscard]] std::map<PortRef, PlaceEnd> find_silent_ports() const;
  [[nodiscard]] PlaceEnd remembered_behind(const Failure& failure) const;
};

// A failure of discovery to learn who is behind a port, which accuses that node.
bool is_unanswered_link(const Failure& failure);

}  // namespace ibx::check
