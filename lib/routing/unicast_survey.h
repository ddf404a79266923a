#pragma once

#include "routing/mesh.h"

namespace ibx::routing {

// Ordered pairs of end ports. A pair is unreachable if any LID of the destination is, on any plane that both are on.
struct PairCounts {
  uint64_t all = 0, unreachable = 0, unknown = 0;
};

// One cause for which packets do not arrive.
struct RouteFault {
  enum class Cause : uint8_t { no_entry, no_such_port, link_down, link_not_active, wrong_end_port, loop };
  static constexpr size_t most_examples = 8;

  Cause cause = Cause::no_entry;
  PortRef at;                     // the switch, with the port for a cause that has one
  std::vector<PortRef> loop;      // the exits round which the first of `lids` goes
  uint64_t host_pairs = 0;        // that it cuts off
  uint64_t management_pairs = 0;  // of a switch and the subnet manager's port or the local one
  size_t lid_count = 0;           // the destinations of both
  uint64_t lid_digest = 0;        // equal for faults that have the same destinations
  std::vector<Lid> lids;          // the first few
  PortRef source, destination;    // one such pair, of hosts if there is one
  Plane plane = no_plane;
};

struct ChannelLoad {
  uint64_t paths = 0;  // from a host to a LID of another
  uint32_t lids = 0;   // the destinations among them
};

// All that following every unicast route shows. Loads, lengths and turns are of the routes between hosts that arrive.
struct UnicastSurvey {
  PairCounts host_pairs;
  PairCounts switch_pairs;  // those with a switch at either end
  std::vector<RouteFault> faults;
  std::vector<std::set<unsigned>> suspect_blocks;  // by switch: those that a route of a fault passes through
  std::vector<ChannelLoad> loads;                  // by channel
  NextPorts next_ports;
  std::map<unsigned, uint64_t> paths_by_length;  // in links, with those of both hosts
  uint64_t detours = 0;                          // paths that are longer than the shortest
  unsigned longest_detour = 0;                   // in extra links
};

// One walk for each LID settles all sources, so it takes a step for each switch and LID.
UnicastSurvey survey_unicast(const Mesh& mesh);

}  // namespace ibx::routing
