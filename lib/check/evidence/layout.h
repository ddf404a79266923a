// How a fabric is built: its tiers, cables and hosts, and the names of its places.
#pragma once

#include <set>

#include "check/place.h"
#include "model/cables.h"
#include "model/hosts.h"
#include "model/snapshot.h"

namespace ibx::check {

// It refers to its arguments.
struct Layout {
  Layout(const Snapshot& taken, const NodeNameMap& name_map);
  Layout(const Layout&) = delete;
  Layout& operator=(const Layout&) = delete;

  const Snapshot& snapshot;
  const NodeNameMap& names;
  const Graph& graph = snapshot.graph();
  const LinkEnds link_ends{graph, names};
  const std::vector<unsigned> tiers;
  const Cables cables{graph};
  const Hosts hosts{graph, names};

  [[nodiscard]] PlaceEnd end_at(PortRef port) const;
  [[nodiscard]] PlaceEnd node_at(NodeIndex index) const { return end_at({index, 0}).whole_node(); }
  // A port of another graph of this fabric, such as a baseline's.
  [[nodiscard]] PlaceEnd end_in(const Graph& other, PortRef port) const;
  [[nodiscard]] PlaceEnd end_of(const Manager& manager) const;
  // For a node that the graph lacks.
  [[nodiscard]] PlaceEnd absent_end(LinkEnd end, bool is_adapter) const;

  [[nodiscard]] bool is_switch(NodeIndex node) const { return graph.node(node).is_switch(); }
  // The port that stands for all planes of a socket.
  [[nodiscard]] PortRef first_plane(PortRef port) const;
  // The end by which people know a cable: a switch's before a host's, and a leaf's before a spine's.
  [[nodiscard]] PortRef leading_end(PortRef port) const;
  // Discovery could not see past it: its link is up with no known far end, or it was not read.
  [[nodiscard]] bool is_blind(PortRef port) const;
  [[nodiscard]] bool is_disabled(PortRef port) const { return graph.port(port).is_disabled(); }

  // By its first chip.
  [[nodiscard]] NodeIndex leaf_of(const HostAdapter& adapter) const {
    return cables.first_chip(adapter.leaf_port.node);
  }
  // One for each adapter.
  [[nodiscard]] std::multiset<NodeIndex> leaves_of(const Host& host) const;
};

}  // namespace ibx::check
