#pragma once

#include <functional>
#include <optional>
#include <span>
#include <unordered_map>
#include <vector>

#include "wire/link_rate.h"
#include "wire/node_info.h"
#include "wire/port_info.h"
#include "wire/route.h"
#include "wire/switch_info.h"

namespace ibx {

// Twice what a subnet's 49,151 LIDs can address, and more.
inline constexpr size_t max_nodes = 100'000;
// Over all nodes, so that nodes which claim 255 ports each cannot exhaust memory.
inline constexpr size_t max_ports = 2'000'000;

// Once its planes count as one. A node that uses a higher port number is a switch.
inline constexpr PortNumber most_adapter_ports = 2;

// A place in Graph::nodes().
using NodeIndex = uint32_t;

// What a node from a file is given if it has no GUID: locally administered, so that no real device has it, and with
// room for the ports' GUIDs above it.
constexpr Guid invented_guid(NodeIndex index) { return Guid{0x0200000000000000 + ((uint64_t{index} + 1) << 8)}; }

struct PortRef {
  NodeIndex node = 0;
  PortNumber port = 0;
  friend auto operator<=>(const PortRef&, const PortRef&) = default;
};

struct Port {
  Guid guid{};                   // a switch's ports all have port 0's; zero for an adapter's port that was not reached
  std::optional<PortInfo> info;  // none where it was not read; its M_Key is always zero
  std::optional<PortRef> peer;
  bool fdr10 = false;
  bool fdr10_supported = false;  // known only where the link is at QDR or FDR10
  bool fdr10_unread = false;     // it was asked and did not say, so QDR may stand for FDR10
  bool lid_unknown = false;      // `info` is from a file that gives no LID. States that a file lacks are `no_change`

  [[nodiscard]] bool link_up() const { return info && info->get(PortInfo::physical_state) == PhysicalState::link_up; }
  [[nodiscard]] bool is_active() const { return info && info->get(PortInfo::state) == PortState::active; }
  [[nodiscard]] bool is_disabled() const {
    return info && info->get(PortInfo::physical_state) == PhysicalState::disabled;
  }
  void take_fdr10(const MlnxExtendedPortInfo& vendor);
};

struct Node {
  NodeInfo info;
  NodeDescription description;
  bool description_unread = false;  // then it is empty, which is not its name
  bool guid_unknown = false;        // a file did not give it, so guid() is a stand-in: a port's, or an invented one
  SwitchInfo switch_info;
  std::vector<Port> ports;  // by number, from 0 to port_count(); only a switch uses port 0
  Route route;              // from the origin; empty in a graph from a file

  [[nodiscard]] Guid guid() const { return info.get(NodeInfo::guid); }
  [[nodiscard]] std::optional<Guid> known_guid() const { return guid_unknown ? std::nullopt : std::optional(guid()); }
  [[nodiscard]] NodeType type() const { return info.get(NodeInfo::type); }
  [[nodiscard]] bool is_switch() const { return type() == NodeType::switch_node; }
  [[nodiscard]] std::optional<std::string_view> known_description() const {
    return description_unread ? std::nullopt : std::optional(description.text());
  }
  [[nodiscard]] PortNumber port_count() const { return info.get(NodeInfo::port_count); }

  // Whether the PortInfo with this port's LID was read.
  [[nodiscard]] bool is_addressed(PortNumber port) const {
    const Port& end = ports[is_switch() ? 0 : port];
    return end.info && !end.lid_unknown;
  }
  // A switch has one LID, LMC and set of capabilities, kept on port 0. All are zero where unread.
  [[nodiscard]] const PortInfo& addressing_info(PortNumber port) const;
  [[nodiscard]] Lid lid(PortNumber port) const { return addressing_info(port).get(PortInfo::lid); }
  [[nodiscard]] uint8_t lmc(PortNumber port) const { return addressing_info(port).get(PortInfo::lmc); }
  // By its IsSM capability, whatever the manager's state.
  [[nodiscard]] bool announces_sm(PortNumber port) const {
    return (addressing_info(port).get(PortInfo::capability_mask) & port_capability::is_sm) != 0;
  }
  // By this end alone. The speed is unknown if anything that it depends on was not read.
  [[nodiscard]] LinkRate rate(PortNumber port) const;
  // PortInfo shows QDR, on a device where that can stand for FDR10.
  [[nodiscard]] bool may_run_fdr10(PortNumber port) const;

  // It has a cable, even one to a node that did not answer.
  [[nodiscard]] bool is_linked(PortNumber port) const;
  // The port that has this one's address: port 0 on a switch. Ports of another node that share a GUID are the planes
  // of one end port, which goes by the lowest of their numbers.
  [[nodiscard]] PortNumber end_port(PortNumber port) const;
  // The linked planes of this port's end port; just the port itself where there are no planes.
  [[nodiscard]] std::vector<PortNumber> planes(PortNumber port) const;
  // Of all planes together: four of 1xXDR are 4xXDR. Unknown unless they are all known, and of one speed.
  [[nodiscard]] LinkRate summed_rate(PortNumber port) const;
};

struct Link {
  PortRef a, b;  // a < b
};

// Nodes and the cables between them. The stock tool prints nodes in the reverse of this order.
class Graph {
 public:
  // Sizes the node's ports from `info`. A GUID may repeat; find() then gives the first.
  NodeIndex add(const NodeInfo& info);
  // Both ports must exist and be free.
  void connect(PortRef a, PortRef b);
  void disconnect(PortRef end);
  // Puts node `order[i]` in place i. A node that `order` leaves out is removed, and must have no cable.
  void reorder(std::span<const NodeIndex> order);

  [[nodiscard]] std::span<const Node> nodes() const { return nodes_; }
  [[nodiscard]] NodeIndex size() const { return static_cast<NodeIndex>(nodes_.size()); }
  [[nodiscard]] const Node& node(NodeIndex index) const { return nodes_[index]; }
  [[nodiscard]] Node& node(NodeIndex index) { return nodes_[index]; }
  [[nodiscard]] const Port& port(PortRef ref) const { return nodes_[ref.node].ports[ref.port]; }
  [[nodiscard]] Port& port(PortRef ref) { return nodes_[ref.node].ports[ref.port]; }
  [[nodiscard]] std::optional<NodeIndex> find(Guid node_guid) const;
  // None unless the graph has that node, and the node that port.
  [[nodiscard]] std::optional<PortRef> find(Guid node_guid, PortNumber port) const;
  // Of the link at this port: what the port says, or where that is unknown, what the other end does.
  [[nodiscard]] LinkRate rate(PortRef end) const;
  // Each cable once, in order of its first end.
  [[nodiscard]] std::vector<Link> links() const;
  [[nodiscard]] PortRef end_port(PortRef ref) const { return {ref.node, node(ref.node).end_port(ref.port)}; }
  // The port whose reading has this one's counters: the planes of an adapter's port share one.
  [[nodiscard]] PortRef counted_port(PortRef ref) const { return node(ref.node).is_switch() ? ref : end_port(ref); }
  // In order: port 0 of each switch, and each end port of another node that was read or has a cable.
  [[nodiscard]] std::vector<PortRef> end_ports() const;
  // The route by which an SMP is answered for this end port: an adapter speaks for the port that the SMP came in by.
  [[nodiscard]] std::optional<Route> route_to(PortRef end) const;
  // Whether a node with so many ports stays within max_nodes and max_ports.
  [[nodiscard]] bool has_room_for(PortNumber port_count) const;

  // The port from which the fabric was seen: port 0 on a switch. Meaningless while the graph is empty.
  [[nodiscard]] PortRef origin() const { return origin_; }
  void set_origin(PortRef origin) { origin_ = origin; }
  // For a file that does not say where it was made.
  void guess_origin(PortRef origin) {
    origin_ = origin;
    origin_is_guess_ = true;
  }
  [[nodiscard]] bool knows_origin() const { return size() != 0 && !origin_is_guess_; }

 private:
  std::vector<Node> nodes_;
  std::unordered_map<Guid, NodeIndex> by_guid_;
  size_t port_total_ = 0;
  PortRef origin_;
  bool origin_is_guess_ = false;
};

// The same port in another graph, by its node's GUID.
inline std::optional<PortRef> same_port(const Graph& from, PortRef port, const Graph& in) {
  return in.find(from.node(port.node).guid(), port.port);
}

// One end may be unread, or unable to tell FDR10 from QDR.
LinkRate rate_of(const Graph& graph, const Link& link);

// A graph's end ports by their LIDs, those of an LMC included.
class LidIndex {
 public:
  explicit LidIndex(const Graph& graph);

  // The first, where several have it.
  [[nodiscard]] std::optional<PortRef> find(Lid lid) const {
    return raw(lid) < entries_.size() ? entries_[raw(lid)].port : std::nullopt;
  }
  [[nodiscard]] bool is_shared(Lid lid) const { return raw(lid) < entries_.size() && entries_[raw(lid)].is_shared; }

 private:
  struct Entry {
    std::optional<PortRef> port;
    bool is_shared = false;
  };
  std::vector<Entry> entries_;
};

// One step of a walk: a node seen through a cable, or the origin.
struct Arrival {
  std::optional<PortRef> from;
  PortRef at;
  Route route;
  bool first;  // the node had not been seen before
};

// The stock tool's breadth-first walk from the origin, as far as directed routes reach.
// Each link out of a switch is a step, except the one by which that switch was first entered.
// Asking a port about FDR10 delays its branch, so a route may be a little longer than the shortest.
void walk_breadth_first(const Graph& graph, const std::function<void(const Arrival&)>& visit,
                        bool asks_for_fdr10 = true);

}  // namespace ibx
