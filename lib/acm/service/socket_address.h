#pragma once

#include <sys/socket.h>

#include "acm/addresses/address.h"
#include "base/result.h"

namespace ibx::acm {

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t size = 0;

  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
};

// A leading '@' names an abstract socket.
Result<SocketAddress> unix_socket_address(std::string_view path);
SocketAddress tcp_socket_address(const Address& ip, uint16_t port);

}  // namespace ibx::acm
