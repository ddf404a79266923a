#include "acm/service/socket_address.h"

#include <netinet/in.h>
#include <sys/un.h>

#include <cstddef>
#include <cstring>

namespace ibx::acm {
namespace {

template <typename Specific>
SocketAddress stored_address(const Specific& specific, size_t size = sizeof(Specific)) {
  SocketAddress address{{}, static_cast<socklen_t>(size)};
  std::memcpy(&address.storage, &specific, sizeof specific);
  return address;
}

}  // namespace

Result<SocketAddress> unix_socket_address(std::string_view path) {
  sockaddr_un address{AF_UNIX};
  if (path.size() >= sizeof address.sun_path) return fail("{} is too long for the name of a socket", path);
  path.copy(address.sun_path, path.size());
  if (path.starts_with('@')) address.sun_path[0] = '\0';
  return stored_address(address, offsetof(sockaddr_un, sun_path) + path.size());
}

SocketAddress tcp_socket_address(const Address& ip, uint16_t port) {
  if (ip.type == EntryType::ipv4) {
    sockaddr_in address{AF_INET, htons(port)};
    std::memcpy(&address.sin_addr, ip.bytes.data(), sizeof address.sin_addr);
    return stored_address(address);
  }
  sockaddr_in6 address{AF_INET6, htons(port)};
  std::memcpy(&address.sin6_addr, ip.bytes.data(), sizeof address.sin6_addr);
  return stored_address(address);
}

}  // namespace ibx::acm
