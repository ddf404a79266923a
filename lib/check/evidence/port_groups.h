// Which of some ports with no known far end lead to one node.
#pragma once

#include "base/share.h"
#include "check/evidence/port_roles.h"

namespace ibx::check {

// Ports with one cause.
struct PortGroup {
  enum class Leads : uint8_t {
    to_each_other,  // they are both ends of some cables
    to_a_host,
    to_hosts,  // their leaves have no named host that would show how the ports go together
    to_a_switch,
    elsewhere,  // to one or the other, or the cable was moved
  };

  Leads leads;
  std::vector<PortRef> ports;
  std::optional<unsigned> tier;  // of what is behind them: 0 for a host
  PlaceEnd far;                  // if a baseline or the subnet manager knows who it is
  std::vector<PlaceEnd> cuts_off;
};

// Each step takes some of the ports that are left. They are declared in the order in which to call them.
class PortGrouping {
 public:
  // Each port stands for its socket, at the first chip.
  PortGrouping(const Layout& layout, const PortRoles& roles, std::span<const PortRef> ports);

  [[nodiscard]] std::vector<NodeIndex> switches() const;
  // Ports of this switch that face that way, or whose role is not known; the former first.
  [[nodiscard]] std::vector<PortRef> ports_facing(NodeIndex node, Facing facing) const;
  // Whether the port was left, and may face that way.
  bool take(PortRef port, Facing facing);

  // An absent node was cabled like one that is there: if its neighbours each have such a port, those led to one node.
  void take_nodes_like_others();
  // For ports that are down: as many that face up as face down, between two tiers, are the ends of cables.
  void take_cables();
  std::vector<PortGroup> take_rest();

 private:
  // How many cables a host or switch has to each switch, and which way those ports face.
  struct Example {
    unsigned tier;
    std::map<NodeIndex, std::pair<size_t, Facing>> cables;
    friend auto operator<=>(const Example&, const Example&) = default;
  };

  [[nodiscard]] std::vector<Example> examples() const;
  [[nodiscard]] size_t switches_that_fit(const Example& example) const;
  void correct_roles(const Example& spine);
  void take_nodes_like(const Example& example, Share share_that_must_fit);
  [[nodiscard]] PortGroup::Leads lone_host_port_leads(NodeIndex leaf) const;
  [[nodiscard]] bool can_hang_on_one_switch(unsigned tier) const;
  void add_to_switch(PortRef port, unsigned tier, std::map<unsigned, std::vector<PortRef>>& by_tier);

  const Layout& layout_;
  const PortRoles& roles_;
  std::map<NodeIndex, std::map<PortNumber, Facing>> left_;
  std::vector<PortGroup> groups_;
};

}  // namespace ibx::check
