#pragma once

#include "model/counters.h"
#include "model/forwarding.h"
#include "model/hardware.h"
#include "model/managers.h"
#include "model/partitions.h"

namespace ibx {

// Who told the topology. That decides what a graph can be expected to hold.
enum class Source : uint8_t { smps, subnet_administrator, topology_text, cache, port_list, link_list, ibdiagnet };
// A stable name, for JSON: "smp", "sa", "cache".
std::string_view to_string(Source source);

// The nodes and cables, and what stood in the way of learning them.
struct Topology {
  // Found by SMPs, it is in the order of the stock tool's walk, whatever the order of replies, and each node has a
  // shortest route. It is empty if the local node did not answer.
  Graph graph;
  std::vector<Failure> failures;  // in the same order
  Source source = Source::smps;
  bool asked_for_fdr10 = true;
  uint64_t mads_sent = 0;
  size_t max_hops = 0;  // the longest route by which a node was first reached
  Duration elapsed{};

  // Another tool wrote it, so it may lack facts with no failure to say so.
  [[nodiscard]] bool is_dump() const { return source != Source::smps && source != Source::subnet_administrator; }
  // It has a line for each port, and no NodeInfo or LMC.
  [[nodiscard]] bool is_listing() const { return source == Source::port_list || source == Source::link_list; }
  [[nodiscard]] bool has_routes() const { return source == Source::smps; }
};

// Which parts of a snapshot are wanted, beside the topology.
struct Parts {
  CounterSet counters;
  bool managers = false;  // and the names that the master has for silent nodes
  bool partitions = false;
  TableParts tables;
  HardwareParts hardware;   // by vendor MADs, which are sent only on request; so all() leaves it out
  bool down_ports = false;  // with the counters: those of switch ports that have no link, at one MAD each

  static constexpr Parts all() {
    return {CounterSet::from_to(Counter{}, Counter{counter_count - 1}), true, true, TableParts::all(), {}, true};
  }
};

// All that is known of one fabric at one time. A part that is absent was not collected, which is not to say that it is
// empty or healthy.
struct Snapshot {
  std::string via;               // the port by which it was taken, or else the file that it is from
  std::optional<WallTime> time;  // when it was complete; other tools' files may not say
  Topology topology;
  std::optional<CounterSweep> counters;
  std::optional<Managers> managers;
  std::optional<Partitions> partitions;
  std::optional<Tables> tables;
  std::optional<Hardware> hardware;

  [[nodiscard]] const Graph& graph() const { return topology.graph; }
  // Of every part, the topology's first.
  [[nodiscard]] std::vector<const Failure*> failures() const;
  [[nodiscard]] bool complete() const { return failures().empty(); }

  // Leaves what collecting just these parts would have given, as far as it has them.
  void keep_only(const Parts& parts);
  // For reports that are about counters: if there are none, that becomes their failure.
  void note_absent_counters();
};

}  // namespace ibx
