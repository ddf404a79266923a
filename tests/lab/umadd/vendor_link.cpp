#include "vendor_link.h"

#include <sys/socket.h>

namespace umadd {
namespace {

sockaddr_un address_of(const std::string& path) {
  sockaddr_un address{AF_UNIX, {}};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  return address;
}

}  // namespace

VendorLink::VendorLink(const std::string& state)
    : socket_(socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0)), agent_(address_of(state + "/agent")) {
  const sockaddr_un own = address_of(state + "/agent-replies");
  if (bind(socket_, reinterpret_cast<const sockaddr*>(&own), sizeof own) < 0) die("bind");
}

void VendorLink::send(const Packet& packet) {
  unsent_.push_back(packet);
  flush();
}

std::optional<VendorLink::Packet> VendorLink::receive() {
  flush();
  Packet packet{};
  return recv(socket_, &packet, sizeof packet, 0) == sizeof packet ? std::optional(packet) : std::nullopt;
}

// A datagram socket queues only a few packets, and waiting for room would stop the whole lab.
void VendorLink::flush() {
  for (; !unsent_.empty(); unsent_.pop_front()) {
    const auto* to = reinterpret_cast<const sockaddr*>(&agent_);
    if (sendto(socket_, &unsent_.front(), sizeof(Packet), 0, to, sizeof agent_) < 0 && errno == EAGAIN) return;
  }
}

}  // namespace umadd
