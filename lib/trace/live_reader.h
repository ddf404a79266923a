#pragma once

#include "collect/hardware_reader.h"
#include "collect/watch.h"
#include "trace/survey.h"

namespace ibx::trace {

// Adds to a snapshot that has only a topology what the routes between some hosts need, and no more.
// For one-shot commands: it runs the loop.
class LiveReader {
 public:
  LiveReader(Engine& engine, Snapshot& snapshot, const SaSettings& sa)
      : engine_(engine),
        snapshot_(snapshot),
        options_{.discovery = {.sa = sa}},
        answering_nodes_(snapshot.graph().size()) {}

  // Nodes that do not answer, or whose link is down, are added to the graph as the SA last saw them.
  Result<Selection> find_hosts(std::span<const std::string> words, const NodeNameMap& names);
  // Reads the hosts' P_Keys, and table blocks hop by hop. If a path is broken it reads them all again, since the
  // subnet manager may have been sweeping.
  Survey read_routes(std::span<const SelectedHost> hosts);
  // For a topology that is the subnet manager's view: whether all routes arrive, over cables that are as it has them.
  bool confirm_routes(const Survey& survey);
  // Of the cables that the routes cross, of the hosts' own, and of switch ports that are down.
  void read_counters(const Survey& survey, std::span<const SelectedHost> hosts);
  // Of every port, since the root of a jam can lie far from the routes.
  void read_all_counters();
  // Of the cables that the routes cross.
  void read_cables(const Survey& survey, const HardwareOptions& options);

 private:
  void add_absent_node(const Graph& managers_view, NodeIndex index);
  void read_partitions(std::span<const SelectedHost> hosts);
  Survey read_tables(std::span<const SelectedHost> hosts);
  void add(Parts parts);

  Engine& engine_;
  Snapshot& snapshot_;
  WatchOptions options_;
  NodeIndex answering_nodes_;  // those after them in the graph are from the SA, and have no route
};

}  // namespace ibx::trace
