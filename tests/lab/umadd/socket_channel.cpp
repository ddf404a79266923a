#include "socket_channel.h"

#include <sys/socket.h>
#include <sys/uio.h>
#include <unistd.h>

namespace umadd {
namespace {

std::array<iovec, 2> parts_of(Message& message) {
  return {iovec{&message.header, sizeof message.header}, iovec{message.mad.data(), message.mad.size()}};
}

}  // namespace

SocketChannel::SocketChannel() {
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0, ends_.data()) < 0) die("socketpair");
  constexpr int room = 1 << 20;  // the kernel gives less, but enough for a full window
  for (const int end : ends_) setsockopt(end, SOL_SOCKET, SO_SNDBUF, &room, sizeof room);
}

SocketChannel::~SocketChannel() {
  for (const int end : ends_) close(end);
}

void SocketChannel::send(Message message) const {
  if (message.mad.size() > mad_size) die("a reply longer than one MAD, on a wire with 'sockets'", EMSGSIZE);
  const auto parts = parts_of(message);
  if (writev(driver_end(), parts.data(), parts.size()) < 0) die("a program does not read its replies");
}

std::optional<Message> SocketChannel::receive() const {
  Message message{{}, Mad(mad_size + 1)};
  const auto parts = parts_of(message);
  const long size = readv(driver_end(), parts.data(), parts.size());
  if (size < 0) return std::nullopt;
  if (static_cast<size_t>(size) > sizeof message.header + mad_size) {
    die("a request longer than one MAD, on a wire with 'sockets'", EMSGSIZE);
  }
  message.mad.resize(mad_size);
  return message;
}

}  // namespace umadd
