#pragma once

#include <array>
#include <optional>
#include <string>

#include "mad.h"

namespace umadd {

// One attachment to a node of a running ibsim, in its datagram protocol.
class IbsimClient {
 public:
  enum Control : uint32_t { attach = 1, get_port_info = 8, set_is_sm = 9, get_pkeys = 10 };
  using Block = std::array<uint8_t, 64>;

  struct Outgoing {
    uint16_t to;
    Mad mad;
  };

  struct Packet {
    uint16_t from;
    bool lost;  // ibsim hands back what it could not deliver
    Mad mad;
  };

  IbsimClient(const std::string& socket_name, const std::string& node);

  Block control(Control type, const Block& data = {}) const;
  void send(const std::vector<Outgoing>& mads) const;
  std::vector<Packet> receive_waiting() const;
  // Sends one MAD, and waits for the next packet.
  std::optional<Packet> exchange(const Outgoing& question) const;
  int fd() const { return data_; }

 private:
  int control_ = -1;
  int data_ = -1;
  uint32_t client_ = 0;
};

}  // namespace umadd
