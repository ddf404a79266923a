// Follows stalled ports downstream. Waiting is counted at the sender, and its cause lies beyond the link.
#pragma once

#include "model/analysis/port_use.h"

namespace ibx::routing {

// Nine in ten ports of a real fabric lost under 0.01% of their time, so this much is not ordinary waiting.
inline constexpr double stalled_from = 0.05;
// Link packets and the timing of readings keep a full link a little under 100%.
inline constexpr double full_from = 0.9;

// Ports are the sending ends of links.
struct Jam {
  enum class Root : uint8_t { slow_host, many_to_one, full_trunk, not_found };
  // Each takes a walk over all stalled ports, so only the worst jams have the lists of what lies upstream.
  static constexpr size_t most_followed = 256;

  Root root;
  // Counters do not say which input feeds which output, so of several full ports of one switch each may be the root.
  // Where none is found, these are the last ports that are stalled.
  std::vector<PortRef> ports;
  PortUse use;                     // of the first
  double worst = 0;                // the highest `least_stalled` at the root or at a port that feeds it
  bool is_circle = false;          // no root was found, and the stalled ports wait for each other
  std::vector<PortRef> trunks;     // the stalled ones that lead there, in order
  std::vector<PortRef> held_back;  // hosts' stalled ports; counters do not tell which of them cause the jam
};

// A stable name for JSON: "slow_host".
std::string_view to_string(Jam::Root root);
// "the host takes data slowly"
std::string_view describe(Jam::Root root);

bool is_stalled(const PortUse& use);

// One for each root, the worst first, and at most one for all that have none. `deltas` are in order.
std::vector<Jam> find_jams(const Graph& graph, std::span<const PortDelta> deltas);

}  // namespace ibx::routing
