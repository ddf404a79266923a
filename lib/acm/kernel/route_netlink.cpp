#include "acm/kernel/route_netlink.h"

#include <linux/rtnetlink.h>
#include <net/if_arp.h>
#include <sys/socket.h>

namespace ibx::acm {
namespace {

// An IPoIB link address is a flags byte, a queue pair number and a GID.
constexpr size_t ipoib_address_size = 20, ipoib_gid_at = 4;
// The broadcast address names a group whose GID holds the P_Key (RFC 4391, section 4).
constexpr unsigned broadcast_pkey_bit = 64;

// A family header with its attributes.
template <typename Fixed>
struct RouteMessage {
  Fixed fixed;
  std::vector<NetlinkAttribute> attributes;

  static std::optional<RouteMessage> of(Bytes body) {
    const auto header = load<Fixed>(body);
    auto found = split_netlink_attributes(body, sizeof(Fixed));
    if (!header || !found) return std::nullopt;
    return RouteMessage{*header, *std::move(found)};
  }

  // Empty where there is no such attribute.
  Bytes operator[](uint16_t type) const {
    for (const NetlinkAttribute& attribute : attributes) {
      if (attribute.type == type) return attribute.value;
    }
    return {};
  }
};

std::optional<Address> ip_address(int family, Bytes value) {
  if (family != AF_INET && family != AF_INET6) return std::nullopt;
  return Address::from(family == AF_INET ? EntryType::ipv4 : EntryType::ipv6, value);
}

uint8_t family_of(const Address& address) { return address.type == EntryType::ipv4 ? AF_INET : AF_INET6; }

std::optional<Gid> gid_in_link_address(Bytes address) {
  if (address.size() != ipoib_address_size) return std::nullopt;
  return Gid::from_bytes(&address[ipoib_gid_at]);
}

}  // namespace

std::optional<IpoibInterface> decode_ipoib_link(Bytes body) {
  const auto link = RouteMessage<ifinfomsg>::of(body);
  if (!link || link->fixed.ifi_type != ARPHRD_INFINIBAND) return std::nullopt;
  const auto gid = gid_in_link_address((*link)[IFLA_ADDRESS]);
  const Bytes broadcast = (*link)[IFLA_BROADCAST];
  if (!gid || broadcast.size() != ipoib_address_size) return std::nullopt;
  return IpoibInterface{static_cast<InterfaceIndex>(link->fixed.ifi_index), gid->guid,
                        static_cast<uint16_t>(read_bits(broadcast, broadcast_pkey_bit, 16))};
}

std::optional<InterfaceAddress> decode_interface_address(Bytes body) {
  const auto message = RouteMessage<ifaddrmsg>::of(body);
  if (!message) return std::nullopt;
  // Where both are present, IFA_ADDRESS may be the peer's.
  const Bytes local = (*message)[IFA_LOCAL];
  const auto address = ip_address(message->fixed.ifa_family, local.empty() ? (*message)[IFA_ADDRESS] : local);
  if (!address) return std::nullopt;
  return InterfaceAddress{InterfaceIndex{message->fixed.ifa_index}, *address};
}

std::optional<NeighbourState> decode_neighbour(Bytes body) {
  constexpr uint16_t valid = NUD_PERMANENT | NUD_REACHABLE | NUD_STALE | NUD_DELAY | NUD_PROBE;
  const auto message = RouteMessage<ndmsg>::of(body);
  if (!message) return std::nullopt;
  const auto address = ip_address(message->fixed.ndm_family, (*message)[NDA_DST]);
  if (!address) return std::nullopt;
  const uint16_t state = message->fixed.ndm_state;
  return NeighbourState{{static_cast<InterfaceIndex>(message->fixed.ndm_ifindex), *address},
                        (state & valid) != 0 ? gid_in_link_address((*message)[NDA_LLADDR]) : std::nullopt,
                        (state & NUD_FAILED) != 0};
}

std::optional<IpRoute> decode_route(Bytes body) {
  const auto message = RouteMessage<rtmsg>::of(body);
  if (!message || (message->fixed.rtm_type != RTN_UNICAST && message->fixed.rtm_type != RTN_LOCAL)) return std::nullopt;
  const auto interface = load<InterfaceIndex>((*message)[RTA_OIF]);
  if (!interface) return std::nullopt;
  return IpRoute{*interface, ip_address(message->fixed.rtm_family, (*message)[RTA_PREFSRC]),
                 !(*message)[RTA_GATEWAY].empty() || !(*message)[RTA_VIA].empty()};
}

NetlinkWriter dump_request(uint16_t type) {
  NetlinkWriter request(type, NLM_F_REQUEST | NLM_F_DUMP);
  request.append(object_bytes(rtgenmsg{AF_UNSPEC}));
  return request;
}

NetlinkWriter route_request(const Address& destination, InterfaceIndex through) {
  const Bytes address = destination.value();
  NetlinkWriter request(RTM_GETROUTE, NLM_F_REQUEST);
  request.append(object_bytes(rtmsg{family_of(destination), static_cast<uint8_t>(address.size() * 8)}))
      .attribute(RTA_DST, address);
  if (through != InterfaceIndex{}) request.attribute(RTA_OIF, object_bytes(through));
  return request;
}

NetlinkWriter probe_request(const Neighbour& neighbour) {
  ndmsg header{};
  header.ndm_family = family_of(neighbour.address);
  header.ndm_ifindex = static_cast<int>(neighbour.interface);
  header.ndm_flags = NTF_USE;  // as if a packet were waiting for it
  NetlinkWriter request(RTM_NEWNEIGH, NLM_F_REQUEST | NLM_F_CREATE | NLM_F_ACK);
  request.append(object_bytes(header)).attribute(NDA_DST, neighbour.address.value());
  return request;
}

}  // namespace ibx::acm
