#pragma once

#include <map>
#include <set>

#include "base/event_loop.h"
#include "sim/routing.h"
#include "wire/sm_info.h"

namespace ibx::sim {

struct SubnetOptions {
  bool managed = true;             // else no SM has ever run: links stay in Init, and there are no LIDs
  std::optional<PortRef> sm_port;  // none: the graph's origin
  uint64_t prefix = default_subnet_prefix;
  uint8_t lmc = 0;  // for adapter ports that the graph gives no LID
};

using SmpData = std::array<uint8_t, 64>;

// The state of a simulated subnet: its hardware, and what a subnet manager has made of it. It knows nothing of MADs.
// An "end port" is a port with an address: port 0 of a switch, or any port of another node.
class Subnet {
 public:
  // How long a port takes to come up after it is enabled or reset.
  static constexpr Duration training_time = std::chrono::milliseconds(20);

  // Keeps the graph's GUIDs, LIDs and rates, and makes up whatever it lacks. The graph must not be empty.
  Subnet(EventLoop& loop, Graph graph, const SubnetOptions& options);
  Subnet(const Subnet&) = delete;
  Subnet& operator=(const Subnet&) = delete;
  virtual ~Subnet() = default;

  [[nodiscard]] EventLoop& loop() const { return loop_; }
  [[nodiscard]] uint64_t prefix() const { return options_.prefix; }

  // The present state. Every port has its PortInfo. `peer` is the cable, whether or not its link is up.
  [[nodiscard]] const Graph& graph() const { return graph_; }
  [[nodiscard]] const PortInfo& info(PortRef port) const;
  // For changes to anything but cables, link states and LIDs.
  [[nodiscard]] Node& edit_node(NodeIndex node) { return graph_.node(node); }
  [[nodiscard]] PortInfo& edit_info(PortRef port);

  // The first of the nodes that fit the name most closely, by the rule of NameIndex.
  [[nodiscard]] std::optional<NodeIndex> find(std::string_view name) const;
  [[nodiscard]] PortRef end_port(PortRef port) const;
  // Port 0 of a switch, else the first cabled port.
  [[nodiscard]] PortRef first_end_port(NodeIndex node) const;
  // The far end, while the link is physically up.
  [[nodiscard]] std::optional<PortRef> link_peer(PortRef port) const;

  // Addresses. Of two ports with one LID, the first in the graph gets the packets.
  [[nodiscard]] Lid lid(PortRef port) const { return graph_.node(port.node).lid(port.port); }
  [[nodiscard]] Gid gid(PortRef port) const { return {prefix(), graph_.port(port).guid}; }
  [[nodiscard]] std::optional<PortRef> port_at(Lid lid) const;
  void set_lid(PortRef port, Lid lid);
  [[nodiscard]] Lid highest_lid() const { return static_cast<Lid>(by_lid_.empty() ? 0 : by_lid_.size() - 1); }
  [[nodiscard]] const Routing& routing() const { return routing_; }
  [[nodiscard]] Routing& routing() { return routing_; }
  // Makes it a switch of a model that has it. Packets still follow the linear table.
  void enable_adaptive_routing(NodeIndex node);
  [[nodiscard]] bool routes_adaptively(NodeIndex node) const { return adaptive_.contains(node); }

  // Cables. link() needs two free ports, and gives `b` the rate of `a`.
  void unlink(PortRef end);
  void link(PortRef a, PortRef b);
  // Its links fall and come back at once. It forgets its counters, and the far end of each cable counts a fall.
  void restart(NodeIndex node);
  // Leaves this port's link in Init, now and whenever it comes up.
  void hold_in_init(PortRef end);
  // What a Set of PortInfo can ask for: Disabled, or Polling, which takes the link down and trains it again.
  void set_physical_state(PortRef port, PhysicalState state);
  void set_state(PortRef port, PortState state);

  // Subnet managers. A master configures the subnet at once; without one, LIDs stay but new links stop in Init.
  void start_sm(PortRef port, SmState state = SmState::master, uint8_t priority = 0);
  void stop_sm(PortRef port);
  [[nodiscard]] std::optional<PortRef> master_sm() const { return master_; }
  [[nodiscard]] const std::map<PortRef, SmInfo>& subnet_managers() const { return managers_; }

  // Level 0 lets anyone read, 1 hides the key from them, 2 and 3 ignore them. A Set always needs the key.
  void set_m_key(PortRef port, uint64_t key, uint8_t protection_level);
  [[nodiscard]] uint64_t m_key(PortRef port) const;

  // Blocks of P_Keys and the like that were written; sim/management_agent.h reads whole tables.
  struct TablePlace {
    PortRef port;
    uint16_t attribute;
    uint32_t block;
    friend auto operator<=>(const TablePlace&, const TablePlace&) = default;
  };
  [[nodiscard]] std::map<TablePlace, SmpData>& written_blocks() { return written_; }
  [[nodiscard]] const std::map<TablePlace, SmpData>& written_blocks() const { return written_; }

 protected:
  virtual void on_link_change(const Link& link, bool up) = 0;
  virtual void on_restart(NodeIndex node) = 0;

 private:
  void take_down(PortRef port);
  void bring_up(PortRef port);
  void activate(PortRef port);
  void configure(PortRef end);
  void assign_lid(PortRef end);
  void claim_lids(PortRef end);
  void index_lids();

  EventLoop& loop_;
  SubnetOptions options_;
  Graph graph_;
  std::vector<std::optional<PortRef>> by_lid_;
  Routing routing_{graph_, by_lid_};
  std::set<NodeIndex> adaptive_;
  unsigned lowest_free_lid_ = 1;  // none below it is free
  std::optional<PortRef> master_;
  std::map<PortRef, SmInfo> managers_;
  std::map<PortRef, uint64_t> m_keys_;
  std::map<TablePlace, SmpData> written_;
  std::set<PortRef> held_in_init_;
  std::map<PortRef, Timer> training_;
};

}  // namespace ibx::sim
