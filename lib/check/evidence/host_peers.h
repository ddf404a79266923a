// Hosts that are cabled otherwise than their peers: an adapter on the wrong rail, or one too few.
#pragma once

#include <map>
#include <set>

#include "check/evidence/layout.h"

namespace ibx::check {

// An adapter that a host lacks and its peers have.
struct Shortage {
  const Host* host;
  std::string adapter;
  size_t peers, usual_adapters;
  // The peers are so many, and the host lacks so little, that it can hardly have been built that way.
  bool is_evident;
  const Host* example = nullptr;  // a peer that has it
  // An adapter that names no host is where this one should be.
  bool may_be_unnamed = false;
  std::set<NodeIndex> leaves;      // on which its neighbours have that adapter
  std::set<PortRef> likely_ports;  // if it is cabled in the same order as they are
};

// An adapter on a leaf that carries other rails.
struct StrayAdapter {
  const Host* host;
  const HostAdapter* adapter;
  std::vector<std::string> rails;  // of that leaf
  size_t hosts_on_rail;
  std::set<PortRef> likely_ports;  // where it belongs
};

struct HostPeers {
  explicit HostPeers(const Layout& layout);

  std::vector<Shortage> shortages;                // by host
  std::vector<std::vector<StrayAdapter>> strays;  // one, or two of a host that are on each other's rails
  // For hosts that have no fuller peers: on how many leaves those with just the same adapters have their first. To take
  // a further adapter from all of them, as many leaves would have to be gone.
  std::map<const Host*, size_t> leaves_of_equals;
};

}  // namespace ibx::check
