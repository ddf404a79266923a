#pragma once

#include <sys/un.h>

#include <array>
#include <deque>
#include <optional>
#include <string>

#include "mad.h"

namespace umadd {

// NVIDIA's vendor class, which ibsim lacks, goes to whatever program listens on STATE_FOLDER/agent.
// With none there, the nodes ignore the class.
class VendorLink {
 public:
  // As nvidia-agent reads it. It returns the packet with the reply in place of the request.
  struct Packet {
    uint64_t node;
    uint32_t port_index;
    uint16_t lid, unused;
    std::array<uint8_t, mad_size> mad;
  };

  explicit VendorLink(const std::string& state);

  int fd() const { return socket_; }
  void send(const Packet& packet);
  // The next reply, without waiting.
  std::optional<Packet> receive();
  // Sends what did not fit the agent's socket before.
  void flush();

 private:
  int socket_;
  sockaddr_un agent_;
  std::deque<Packet> unsent_;
};

}  // namespace umadd
