#pragma once

#include <map>

#include "model/forwarding.h"
#include "model/planes.h"
#include "sim/balanced_tables.h"

namespace ibx::sim {

// The switches' forwarding tables, and where they take a packet.
//
// The tables take a byte for each switch and LID, so they are worked out only when one is read or changed. Until then
// a packet takes some shortest path over Active links, which reaches the same ports.
class Routing {
 public:
  // `owners` is by LID.
  Routing(const Graph& graph, const std::vector<std::optional<PortRef>>& owners) : graph_(graph), owners_(owners) {}

  // The port by which a packet enters the destination's node; none if it cannot get there.
  [[nodiscard]] std::optional<PortRef> arrival(PortRef from, PortRef to, std::optional<Lid> lid = {}) const;
  // The port by which it leaves each node on the way, the source's first. Empty from a port to itself.
  [[nodiscard]] std::optional<std::vector<PortRef>> path(PortRef from, PortRef to) const;

  [[nodiscard]] PortNumber exit_for(NodeIndex node, Lid lid) const;
  [[nodiscard]] MulticastForwardingBlock multicast_block(NodeIndex node, MulticastTable::Place place) const;

  // These entries stay, whatever becomes of the links.
  void set_exit(NodeIndex node, Lid lid, PortNumber port) { set_exits_[{node, lid}] = port; }
  void set_multicast(NodeIndex node, Lid mlid, const PortMask& ports) { set_masks_[{node, mlid}] = ports; }
  // From now on the tables stay as they are, as if the subnet manager had stalled.
  void freeze();
  // To be called when a link changes state or a LID its owner.
  void forget();

 private:
  // For each switch, the port by which packets from one source enter it; 0 where they do not.
  using Tree = std::vector<PortNumber>;

  template <typename Way>
  auto on_some_plane(PortRef from, PortRef to, const Way& way) const;
  [[nodiscard]] std::optional<PortRef> arrival_on_plane(PortRef from, PortRef to, std::optional<Lid> lid) const;
  [[nodiscard]] const Tree& tree(PortRef from) const;
  [[nodiscard]] std::optional<PortRef> shortest_arrival(PortRef from, PortRef to) const;
  [[nodiscard]] std::optional<std::vector<PortRef>> shortest_path(PortRef from, PortRef to) const;
  [[nodiscard]] bool has_tables() const { return !tables_.empty() || !set_exits_.empty(); }
  [[nodiscard]] const ExitTables& tables() const;
  [[nodiscard]] std::optional<std::vector<PortRef>> follow_tables(PortRef from, PortRef to, Lid lid) const;
  [[nodiscard]] const std::map<NodeIndex, PortMask>& broadcast_tree() const;

  const Graph& graph_;
  const std::vector<std::optional<PortRef>>& owners_;
  std::map<std::pair<NodeIndex, Lid>, PortNumber> set_exits_;
  std::map<std::pair<NodeIndex, Lid>, PortMask> set_masks_;
  bool is_frozen_ = false;
  mutable std::map<PortRef, Tree> trees_;
  mutable std::vector<Plane> planes_;
  mutable ExitTables tables_;
  mutable std::map<NodeIndex, PortMask> broadcast_tree_;
};

}  // namespace ibx::sim
