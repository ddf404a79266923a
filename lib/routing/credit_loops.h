#pragma once

#include "routing/multicast_survey.h"

namespace ibx::routing {

// Links of which each waits for buffers on the next, and the last on the first.
struct CreditLoop {
  std::vector<PortRef> exits;
  std::vector<uint8_t> lanes;    // the VL on each; empty where lanes that are unknown may separate the loop
  size_t links_involved = 0;     // on this cycle and those that are entangled with it
  bool needs_multicast = false;  // unicast routes alone do not close it
};

// The cycles of links with lanes ignored. Without one there is none with any lanes.
struct LinkCycles {
  std::vector<CreditLoop> loops;  // one for each strongly connected part
  std::vector<bool> is_on_cycle;  // by channel
};

LinkCycles find_link_cycles(const Mesh& mesh, const NextPorts& unicast, std::span<const MulticastTree> trees);

// Those that remain once each path is put on its lanes.
std::vector<CreditLoop> find_credit_loops(const Mesh& mesh, const LinkCycles& cycles, const Lanes& lanes,
                                          std::span<const MulticastTree> trees);

}  // namespace ibx::routing
