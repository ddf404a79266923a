#include "acm/kernel/netlink.h"

#include <linux/netlink.h>
#include <sys/socket.h>

#include <cerrno>

namespace ibx::acm {
namespace {

constexpr size_t netlink_aligned(size_t size) { return (size + 3) & ~size_t{3}; }

Bytes after_padded(Bytes bytes, size_t size) { return bytes.subspan(std::min(netlink_aligned(size), bytes.size())); }

}  // namespace

std::vector<NetlinkMessage> split_netlink_messages(Bytes datagram) {
  std::vector<NetlinkMessage> messages;
  while (const auto header = load<nlmsghdr>(datagram)) {
    if (header->nlmsg_len < sizeof(nlmsghdr) || header->nlmsg_len > datagram.size()) break;
    messages.push_back({header->nlmsg_type, header->nlmsg_flags, header->nlmsg_seq,
                        datagram.first(header->nlmsg_len).subspan(sizeof(nlmsghdr))});
    datagram = after_padded(datagram, header->nlmsg_len);
  }
  return messages;
}

std::optional<std::vector<NetlinkAttribute>> split_netlink_attributes(Bytes body, size_t fixed_size) {
  if (body.size() < fixed_size) return std::nullopt;
  std::vector<NetlinkAttribute> attributes;
  Bytes rest = after_padded(body, fixed_size);
  while (const auto header = load<nlattr>(rest)) {
    if (header->nla_len < sizeof(nlattr) || header->nla_len > rest.size()) return std::nullopt;
    attributes.push_back(
        {static_cast<uint16_t>(header->nla_type & NLA_TYPE_MASK), rest.first(header->nla_len).subspan(sizeof(nlattr))});
    rest = after_padded(rest, header->nla_len);
  }
  return attributes;
}

NetlinkWriter::NetlinkWriter(uint16_t type, uint16_t flags, uint32_t sequence) {
  append(object_bytes(nlmsghdr{0, type, flags, sequence, 0}));
}

NetlinkWriter& NetlinkWriter::append(Bytes family_header) {
  const size_t start = bytes_.size();
  const auto length = static_cast<uint32_t>(netlink_aligned(start + family_header.size()));
  bytes_.resize(length);
  std::copy(family_header.begin(), family_header.end(), bytes_.data() + start);
  std::memcpy(bytes_.data(), &length, sizeof length);
  return *this;
}

NetlinkWriter& NetlinkWriter::attribute(uint16_t type, Bytes value) {
  return append(object_bytes(nlattr{static_cast<uint16_t>(sizeof(nlattr) + value.size()), type})).append(value);
}

Result<NetlinkSocket> NetlinkSocket::open(int protocol, uint32_t group_mask) {
  Descriptor socket(::socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, protocol));
  const sockaddr_nl self{AF_NETLINK, 0, 0, group_mask};
  if (!socket || bind(socket.get(), reinterpret_cast<const sockaddr*>(&self), sizeof self) < 0) {
    return fail_errno("netlink");
  }
  return NetlinkSocket(std::move(socket));
}

Result<> NetlinkSocket::send(Bytes message) const {
  if (::send(fd(), message.data(), message.size(), MSG_DONTWAIT) < 0) return fail_errno("netlink");
  return {};
}

NetlinkSocket::Received NetlinkSocket::receive(const Visitor& visit) const {
  uint8_t buffer[32768];  // the most that the kernel puts in one datagram of a dump
  sockaddr_nl sender{};
  socklen_t sender_size = sizeof sender;
  const ssize_t size =
      recvfrom(fd(), buffer, sizeof buffer, MSG_DONTWAIT, reinterpret_cast<sockaddr*>(&sender), &sender_size);
  if (size < 0) return errno == ENOBUFS ? Received::overrun : Received::nothing;
  if (sender.nl_pid == 0) {
    for (const NetlinkMessage& message : split_netlink_messages(Bytes(buffer, size))) visit(message);
  }
  return Received::datagram;
}

}  // namespace ibx::acm
