// Reads just the nodes that a question is about, where a discovery would read them all.
#pragma once

#include "collect/discovery.h"
#include "model/node_choice.h"
#include "resolve/directory.h"

namespace ibx {

struct Question {
  std::vector<TypedAddress> addresses;  // each of one node or host
  std::vector<std::string> lists;       // of names, ranges and globs, as for --only
  bool needs_cables = true;             // the ports of those nodes, and what is at their far ends
  std::optional<PortNumber> port;       // only the cable at this port

  [[nodiscard]] bool is_about_all() const { return addresses.empty() && lists.empty(); }
};

// The nodes that these mean, in a directory of what the SA knows. It fails where a discovery might find more of them,
// since the SA lacks a node that hangs or is not set up yet.
Result<std::vector<NodeIndex>> find_for_certain(const Directory& directory, std::span<const TypedAddress> addresses,
                                                std::span<const std::string> lists);

// Finds the nodes through the SA, and reaches each by following the forwarding tables from the local port. The
// topology has them, their cables and the switches on the way, and its coverage is `part`. An address means in it what
// it would mean in the whole fabric.
//
// Gives none unless everything answered and agreed with the SA: the caller must then discover. It runs the loop.
std::optional<Topology> find_part(Engine& engine, const Question& question, const NodeNameMap& names,
                                  const DiscoveryOptions& options);

struct ConfirmedView {
  Snapshot snapshot;  // with only a topology
  NodeChoice nodes;   // those that the question is about
};

// For a verdict, which needs similar nodes to compare with. Gives the subnet manager's view of the whole fabric, in
// which those nodes and their cables have been confirmed by SMPs. Gives none, as above, where the caller must discover.
std::optional<ConfirmedView> find_in_managers_view(Engine& engine, const Question& question, const NodeNameMap& names,
                                                   const DiscoveryOptions& options);

}  // namespace ibx
