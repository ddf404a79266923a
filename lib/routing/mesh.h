#pragma once

#include "model/forwarding.h"
#include "model/planes.h"

namespace ibx::routing {

// Places in Mesh::switches and Mesh::channels.
using SwitchIndex = uint32_t;
using ChannelIndex = uint32_t;

// A port of a switch, as a way out.
struct Channel {
  enum class Leads : uint8_t {
    to_switch,
    to_end_port,  // port 0 leads to the switch's own
    nowhere,      // its link is down
    not_active,
    unknown,  // the port was not read, or the node behind it did not answer
  };

  Leads leads = Leads::unknown;
  PortNumber port = 0;
  PortNumber far_port = 0;
  SwitchIndex from = 0;
  SwitchIndex to = 0;  // if it leads to a switch
  PortRef end;         // if it leads to an end port
};

// An end port that can send, and that a LID of its own names. One with planes is a terminal on each.
struct Terminal {
  PortRef port;
  Lid lid{};
  unsigned lid_count = 1;
  SwitchIndex at = 0;    // the switch that it is on, or in
  PortNumber entry = 0;  // the port of that switch
  bool is_host = false;  // as opposed to a switch, or the aggregation node or router inside one
};

// A fabric's switches, links and end ports in flat arrays, for walking every route.
struct Mesh {
  struct Switch {
    NodeIndex node = 0;
    const SwitchTables* tables = nullptr;  // null if they are unknown
    ChannelIndex first_channel = 0;        // that of port 0
    PortNumber port_count = 0;
    unsigned hosts = 0, others = 0;  // terminals
    Plane plane = no_plane;
    bool may_use_private_tables = false;  // then its unicast routes are unknown
  };

  // Both must outlive it.
  Mesh(const Graph& fabric, const Tables& tables);

  [[nodiscard]] std::span<const Channel> channels_of(SwitchIndex index) const {
    return std::span(channels).subspan(switches[index].first_channel, switches[index].port_count + size_t{1});
  }
  [[nodiscard]] ChannelIndex channel_at(SwitchIndex index, PortNumber port) const {
    return switches[index].first_channel + port;
  }
  [[nodiscard]] PortRef port_of(ChannelIndex index) const {
    return {switches[channels[index].from].node, channels[index].port};
  }
  // The way out that the table gives; none if that is unknown or no port of the switch.
  [[nodiscard]] std::optional<ChannelIndex> exit_for(SwitchIndex index, Lid lid) const;

  [[nodiscard]] Plane plane_of(const Terminal& terminal) const { return switches[terminal.at].plane; }
  [[nodiscard]] bool joins_planes(const Channel& channel) const {
    return channel.leads == Channel::Leads::to_switch && switches[channel.from].plane != switches[channel.to].plane;
  }
  // The terminals of each end port, in order of LID.
  [[nodiscard]] std::vector<std::span<const Terminal>> end_ports() const;

  const Graph& graph;
  std::vector<Switch> switches;
  std::vector<Channel> channels;
  std::vector<Terminal> terminals;  // in order of LID
  std::vector<PortRef> left_out;    // cabled ports of hosts that have no LID of their own, or no Active link
  size_t host_ports = 0;            // end ports among the terminals
};

// The fewest links between switches of one plane, worked out on first use.
class Distances {
 public:
  static constexpr uint16_t out_of_reach = UINT16_MAX;

  explicit Distances(const Mesh& mesh);
  // By switch. It holds until the next call.
  const std::vector<uint16_t>& from(SwitchIndex start);

 private:
  std::vector<std::vector<SwitchIndex>> neighbours_;
  std::map<SwitchIndex, std::vector<uint16_t>> known_;
};

// By channel: the ports by which its packets leave the next switch.
using NextPorts = std::vector<PortMask>;

}  // namespace ibx::routing
