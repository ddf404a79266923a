#pragma once

#include <rdma/ib_user_mad.h>

#include <optional>

#include "mad.h"

namespace umadd {

struct Message {
  ib_user_mad_hdr header;
  Mad mad;
};

// A socket pair that stands in for a device file, so that a read or write costs no switch to umadd and back.
// It can neither fail a write nor offer a long message twice, so the lab ends where it would have to.
class SocketChannel {
 public:
  SocketChannel();
  SocketChannel(const SocketChannel&) = delete;
  SocketChannel& operator=(const SocketChannel&) = delete;
  ~SocketChannel();

  int program_end() const { return ends_[0]; }
  int driver_end() const { return ends_[1]; }

  void send(Message message) const;
  std::optional<Message> receive() const;

 private:
  std::array<int, 2> ends_{};
};

}  // namespace umadd
