#pragma once

#include <functional>

#include "model/counters.h"
#include "model/forwarding.h"
#include "model/hardware.h"
#include "model/ipoib.h"
#include "model/managers.h"
#include "model/partitions.h"
#include "model/security.h"

namespace ibx {

// Where a topology came from, which decides what its graph can be expected to hold.
enum class Source : uint8_t { smps, subnet_administrator, topology_text, cache, port_list, link_list, ibdiagnet };

struct SourceFacts {
  std::string_view name;  // stable, for JSON and snapshot files
  bool is_dump;           // another tool wrote it, so it may lack facts with no failure to say so
  bool has_routes;        // each node has its directed route
  bool has_node_info;     // and LMCs, which a listing of ports leaves out
  bool zero_is_unknown;   // where it gives no vendor, device or system GUID, it has a zero
};
const SourceFacts& facts_of(Source source);
inline std::string_view to_string(Source source) { return facts_of(source).name; }

// How much of its fabric a topology was read from.
enum class Coverage : uint8_t {
  whole,
  part,           // it has only some nodes, so a port with no peer or no PortInfo proves nothing
  managers_view,  // it has all that the subnet manager knows, but only some nodes were asked themselves
};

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
  Coverage coverage = Coverage::whole;

  [[nodiscard]] const SourceFacts& facts() const { return facts_of(source); }
  [[nodiscard]] bool is_dump() const { return facts().is_dump; }
  [[nodiscard]] bool is_listing() const { return !facts().has_node_info; }
  [[nodiscard]] bool has_routes() const { return facts().has_routes; }
};

// Gives ports of a graph, in order. It is asked again after each discovery, which may number the nodes anew.
using PortChooser = std::function<std::vector<PortRef>(const Graph&)>;

// Where the parts of a snapshot are read. By default that is everywhere.
struct ReadScope {
  PortChooser ports;          // for counters, partitions and hardware; port 0 stands for a switch itself
  bool port_details = false;  // hardware: all that those ports can tell, which is too slow for many
  // Only these blocks of the linear tables. They are added to the tables that the snapshot has.
  std::optional<TableBlocks> blocks;
  PortChooser partitions;  // the end ports whose P_Key tables are wanted, where `ports` does not say
};

// Which parts of a snapshot are wanted beside the topology, and where.
struct Parts {
  CounterSet counters;
  bool managers = false;  // and the names that the master has for silent nodes
  bool partitions = false;
  TableParts tables;
  HardwareParts hardware;   // by vendor MADs, which are sent only on request; so all() leaves it out
  bool down_ports = false;  // with the counters: those of switch ports that have no link, at one MAD each
  ReadScope scope;
  bool security = false;
  bool groups = false;

  static Parts all() {
    return {.counters = CounterSet::from_to(Counter{}, Counter{counter_count - 1}),
            .managers = true,
            .partitions = true,
            .tables = TableParts::all(),
            .down_ports = true,
            .security = true,
            .groups = true};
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
  // The ports at which counters, partitions and hardware were last read, in order. None if that was everywhere.
  std::optional<std::vector<PortRef>> scope;
  std::optional<Security> security;
  std::optional<BroadcastGroups> groups;

  [[nodiscard]] const Graph& graph() const { return topology.graph; }
  // Only a part of the fabric was read, so what it lacks may well exist.
  [[nodiscard]] bool is_partial() const { return scope || topology.coverage != Coverage::whole; }
  // Of every part, the topology's first.
  [[nodiscard]] std::vector<const Failure*> failures() const;
  [[nodiscard]] bool complete() const { return failures().empty(); }

  // Removes everything that collecting just these parts would not have given.
  void keep_only(const Parts& parts);
  // For reports that are about counters: if there are none, that becomes their failure.
  void note_absent_counters();
};

// One of the parts that a snapshot can have beside its topology.
struct SnapshotPart {
  std::string_view name;  // stable, for snapshot files
  bool (*is_wanted)(const Parts& parts);
  std::span<const Failure> (*failures_in)(const Snapshot& snapshot);
  void (*remove_from)(Snapshot& snapshot);
};
std::span<const SnapshotPart> snapshot_parts();

}  // namespace ibx
