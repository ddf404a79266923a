#include "acm/kernel/kernel_network.h"

#include <linux/rtnetlink.h>

#include "acm/kernel/route_netlink.h"

namespace ibx::acm {

Result<std::unique_ptr<KernelNetwork>> KernelNetwork::open(EventLoop& loop) {
  constexpr uint32_t groups = RTMGRP_LINK | RTMGRP_IPV4_IFADDR | RTMGRP_IPV6_IFADDR | RTMGRP_NEIGH;
  NetlinkSocket questions = IBX_TRY(NetlinkSocket::open(NETLINK_ROUTE, 0));
  NetlinkSocket announcements = IBX_TRY(NetlinkSocket::open(NETLINK_ROUTE, groups));
  return std::make_unique<KernelNetwork>(loop, std::move(questions), std::move(announcements));
}

KernelNetwork::KernelNetwork(EventLoop& loop, NetlinkSocket questions, NetlinkSocket announcements)
    : questions_(std::move(questions)),
      announcements_(std::move(announcements)),
      watch_(loop.watch_readable(announcements_.fd(), [this] { take_announcements(); })) {
  read_interfaces();
  read_neighbours();
}

// The kernel answers within the system calls themselves, so an empty socket means that the answer is complete.
bool KernelNetwork::ask(const NetlinkWriter& request, const std::function<void(Bytes)>& visit) {
  bool accepted = questions_.send(request.bytes()).has_value();
  const NetlinkSocket::Visitor take = [&](const NetlinkMessage& message) {
    if (message.type == NLMSG_ERROR && load<int>(message.body) != 0) accepted = false;
    if (message.type >= NLMSG_MIN_TYPE) visit(message.body);
  };
  while (questions_.receive(take) != NetlinkSocket::Received::nothing) {
  }
  return accepted;
}

void KernelNetwork::take_announcements() {
  constexpr int datagrams_per_turn = 256;
  bool interfaces_changed = false;
  const NetlinkSocket::Visitor take = [&](const NetlinkMessage& message) {
    if (message.type == RTM_NEWNEIGH || message.type == RTM_DELNEIGH) {
      note_neighbour(message.body, message.type == RTM_DELNEIGH);
    } else {
      interfaces_changed = true;
    }
  };
  auto received = NetlinkSocket::Received::datagram;
  for (int i = 0; i < datagrams_per_turn && received == NetlinkSocket::Received::datagram; ++i) {
    received = announcements_.receive(take);
  }
  if (received == NetlinkSocket::Received::overrun) {
    // What is still queued is older than what was lost.
    while (announcements_.receive([](const NetlinkMessage&) {}) != NetlinkSocket::Received::nothing) {
    }
    interfaces_changed = true;
    read_neighbours();
  }
  if (interfaces_changed) read_interfaces();
}

void KernelNetwork::read_interfaces() {
  std::vector<IpoibInterface> found;
  ask(dump_request(RTM_GETLINK), [&found](Bytes body) {
    if (auto link = decode_ipoib_link(body)) found.push_back(*std::move(link));
  });
  ask(dump_request(RTM_GETADDR), [&found](Bytes body) {
    const auto assigned = decode_interface_address(body);
    for (IpoibInterface& interface : found) {
      if (assigned && assigned->interface == interface.index) interface.addresses.push_back(assigned->address);
    }
  });
  if (found == interfaces_) return;
  interfaces_ = std::move(found);
  if (listener().interfaces_changed) listener().interfaces_changed();
}

void KernelNetwork::read_neighbours() {
  neighbours_.clear();
  // The listener may ask questions of its own, so it hears nothing until the dump has ended.
  std::vector<std::vector<uint8_t>> entries;
  ask(dump_request(RTM_GETNEIGH), [&entries](Bytes body) { entries.emplace_back(body.begin(), body.end()); });
  for (const auto& entry : entries) note_neighbour(entry, false);
}

void KernelNetwork::note_neighbour(Bytes body, bool deleted) {
  auto state = decode_neighbour(body);
  if (!state) return;
  if (deleted) state->gid.reset();
  if (state->gid) {
    neighbours_[state->neighbour] = *state->gid;
  } else {
    neighbours_.erase(state->neighbour);
  }
  if ((state->gid || state->failed) && listener().neighbour_settled) {
    listener().neighbour_settled(state->neighbour, state->gid);
  }
}

std::optional<IpRoute> KernelNetwork::route_to(const Address& destination, InterfaceIndex through) {
  std::optional<IpRoute> route;
  ask(route_request(destination, through), [&route](Bytes body) { route = decode_route(body); });
  return route;
}

std::optional<Gid> KernelNetwork::gid_of(const Neighbour& neighbour) const {
  const auto found = neighbours_.find(neighbour);
  if (found == neighbours_.end()) return std::nullopt;
  return found->second;
}

bool KernelNetwork::probe(const Neighbour& neighbour) {
  return ask(probe_request(neighbour), [](Bytes) {});
}

}  // namespace ibx::acm
