#pragma once

#include <string>

#include "acm/kernel/host_network.h"
#include "acm/kernel/netlink.h"

// The routing socket's messages about links, addresses, neighbours and routes. No I/O.
namespace ibx::acm {

// None for a link of another type. Its list of addresses is empty.
std::optional<IpoibInterface> decode_ipoib_link(Bytes body);

struct InterfaceAddress {
  InterfaceIndex interface {};
  Address address;
};
std::optional<InterfaceAddress> decode_interface_address(Bytes body);

struct NeighbourState {
  Neighbour neighbour;
  std::optional<Gid> gid;  // only in a valid state, and with an IPoIB link address
  bool failed = false;
};
std::optional<NeighbourState> decode_neighbour(Bytes body);

std::optional<IpRoute> decode_route(Bytes body);

// `type` is RTM_GETLINK, RTM_GETADDR or RTM_GETNEIGH.
NetlinkWriter dump_request(uint16_t type);
NetlinkWriter route_request(const Address& destination, InterfaceIndex through);
NetlinkWriter probe_request(const Neighbour& neighbour);

}  // namespace ibx::acm
