// What is absent or silent though no baseline says so, with one entry for each cause.
//
// A switch port keeps its counters while it is down, so one that has carried traffic once had a cable. Which cable,
// and to whom, is told by the peers of the hosts and trunks around it.
#pragma once

#include "check/evidence/blind_spots.h"
#include "check/evidence/expected_cabling.h"
#include "check/evidence/host_peers.h"
#include "check/evidence/port_groups.h"
#include "check/evidence/trunk_peers.h"

namespace ibx::check {

struct MissingAdapter {
  const Shortage* shortage;
  std::optional<PortRef> port;  // where it was cabled
};

struct Absences {
  struct Sources {
    const Layout& layout;
    const PortRoles& roles;
    const ExpectedCabling& expected;
    std::span<const LinkChange> changes;
    const HostPeers& host_peers;
    const std::map<PortRef, PlaceEnd>& silent_ports;  // with who is behind each, as far as that is known
  };
  explicit Absences(const Sources& sources);

  std::vector<ThinTrunk> trunks;
  std::vector<MissingAdapter> adapters;  // by host
  std::vector<PortGroup> down, silent;

  // Those that are down, of all of the above.
  [[nodiscard]] std::set<PortRef> ports() const;
};

// The adapter that a host lacks, named as its peers name theirs.
PlaceEnd end_of(const Layout& layout, const Shortage& shortage);

}  // namespace ibx::check
