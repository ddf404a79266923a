// A fabric's links, as the cables that people plug in. With XDR, one cable is a link on each of four planes.
#pragma once

#include <span>
#include <vector>

#include "model/graph.h"

namespace ibx {

struct Cable {
  // The links that are up. Each has its `a` on one side of the cable: the switch's, if only one side is a switch.
  std::vector<Link> planes;
  // It is inside a chassis, where nobody can plug it: to an aggregation node or a router, or the management ring.
  bool is_internal = false;

  [[nodiscard]] PortRef a() const { return planes.front().a; }
  [[nodiscard]] PortRef b() const { return planes.front().b; }
};

// Of all planes together: four of 1xXDR are 4xXDR, and three are 3xXDR. The speed is that of the slowest.
LinkRate rate_of(const Graph& graph, const Cable& cable);

// No cable can be plugged in here: the port leads to an aggregation node, a router or the management ring.
bool is_inside_chassis(const Graph& graph, PortRef port);
// The same for all chips of a switch that has one for each plane. Otherwise the node's own GUID.
Guid guid_of_whole(const Node& node);

// A chip of a switch that has one for each plane.
bool carries_one_plane(const Node& node);

class Cables {
 public:
  // The graph must outlive this.
  explicit Cables(const Graph& graph);

  // The internal ones too.
  [[nodiscard]] std::span<const Cable> all() const { return cables_; }
  [[nodiscard]] size_t external_count() const;
  // Null if no link is at this port.
  [[nodiscard]] const Cable* at(PortRef port) const;

  // The nodes that people see as one switch: a chip for each plane, in order of GUID. Otherwise just the node.
  [[nodiscard]] std::span<const NodeIndex> chips_of(NodeIndex node) const;
  [[nodiscard]] NodeIndex first_chip(NodeIndex node) const { return chips_of(node).front(); }
  // The ports that one plug serves, with or without a link: this number on each chip, or an adapter's planes.
  [[nodiscard]] std::vector<PortRef> socket_of(PortRef port) const;
  [[nodiscard]] bool is_internal(PortRef port) const { return is_inside_chassis(graph_, port); }
  // An aggregation node, or the router in a chassis. It is no host.
  [[nodiscard]] bool is_inside_a_switch(NodeIndex node) const;

 private:
  void group_chips();
  void add(Link link);

  const Graph& graph_;
  std::vector<Cable> cables_;
  std::vector<std::vector<NodeIndex>> chips_;  // by node
  std::vector<size_t> first_port_;             // by node: where its ports begin in cable_at_
  std::vector<uint32_t> cable_at_;
};

}  // namespace ibx
