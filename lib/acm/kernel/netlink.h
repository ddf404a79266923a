#pragma once

#include <cstring>
#include <functional>
#include <optional>
#include <vector>

#include "base/file.h"
#include "wire/field.h"

// The framing that the kernel's routing and RDMA sockets share. Numbers are in host order.
namespace ibx::acm {

struct NetlinkMessage {
  uint16_t type = 0;
  uint16_t flags = 0;
  uint32_t sequence = 0;
  Bytes body;
};

struct NetlinkAttribute {
  uint16_t type = 0;  // without the nesting and byte order bits
  Bytes value;
};

// The messages of one datagram, up to the first whose length does not fit.
std::vector<NetlinkMessage> split_netlink_messages(Bytes datagram);
// The attributes after a family header of `fixed_size` bytes. None if a length does not fit.
std::optional<std::vector<NetlinkAttribute>> split_netlink_attributes(Bytes body, size_t fixed_size);

// The structure or number that `bytes` begins with, if there is that much.
template <typename T>
std::optional<T> load(Bytes bytes) {
  if (bytes.size() < sizeof(T)) return std::nullopt;
  T value;
  std::memcpy(&value, bytes.data(), sizeof value);
  return value;
}

template <typename T>
Bytes object_bytes(const T& value) {
  return {reinterpret_cast<const uint8_t*>(&value), sizeof value};
}

class NetlinkWriter {
 public:
  NetlinkWriter(uint16_t type, uint16_t flags, uint32_t sequence = 0);

  NetlinkWriter& append(Bytes family_header);
  NetlinkWriter& attribute(uint16_t type, Bytes value);
  [[nodiscard]] Bytes bytes() const { return bytes_; }

 private:
  std::vector<uint8_t> bytes_;
};

// A socket that hears only the kernel and never blocks.
class NetlinkSocket {
 public:
  using Visitor = std::function<void(const NetlinkMessage&)>;
  enum class Received : uint8_t { datagram, nothing, overrun };

  static Result<NetlinkSocket> open(int protocol, uint32_t group_mask);
  explicit NetlinkSocket(Descriptor socket) : socket_(std::move(socket)) {}

  [[nodiscard]] int fd() const { return socket_.get(); }
  Result<> send(Bytes message) const;
  // Takes one datagram. After an overrun, some have been lost.
  Received receive(const Visitor& visit) const;

 private:
  Descriptor socket_;
};

}  // namespace ibx::acm
