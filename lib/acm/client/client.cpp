#include "acm/client/client.h"

#include <poll.h>

#include <cerrno>

#include "acm/service/socket_address.h"

namespace ibx::acm {
namespace {

tl::unexpected<ClientFailure> client_failure(int error_number) {
  return tl::make_unexpected(ClientFailure{error_number});
}

// What a blocking call that has run out of time reports.
int errno_or_timeout() { return errno == EAGAIN || errno == EINPROGRESS ? ETIMEDOUT : errno; }

ClientResult<Client> connect_within(const SocketAddress& address, Duration timeout) {
  Descriptor socket(::socket(address.storage.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0));
  // This bounds connect() as well as send().
  const int64_t milliseconds = to_milliseconds(timeout);
  const timeval limit{milliseconds / 1000, milliseconds % 1000 * 1000};
  if (!socket || setsockopt(socket.get(), SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof limit) < 0 ||
      connect(socket.get(), address.get(), address.size) < 0) {
    return client_failure(errno_or_timeout());
  }
  return Client(std::move(socket), timeout);
}

}  // namespace

std::optional<Resolution> decode_resolution(Bytes reply) {
  std::optional<PathRecord> path;
  std::optional<Address> source;
  for (size_t index = 0; index < entry_count(reply).value_or(0); ++index) {
    const Entry entry = decode_entry(reply, index);
    if (entry.type == EntryType::path) {
      if (!path) path = PathRecord::from(entry.data);
    } else if ((entry.flags & entry_flag::source) != 0) {
      source = Address::from(entry.type, entry.data);
    }
  }
  if (!path) return std::nullopt;
  return Resolution{*path, source};
}

ClientResult<Client> Client::connect_unix(const std::string& path, Duration timeout) {
  const auto address = unix_socket_address(path);
  if (!address) return client_failure(ENAMETOOLONG);
  return connect_within(*address, timeout);
}

ClientResult<Client> Client::connect_tcp(const Address& ip, uint16_t port, Duration timeout) {
  return connect_within(tcp_socket_address(ip, port), timeout);
}

template <typename T>
ClientResult<T> Client::ask(const Message& request, std::optional<T> (*decode)(Bytes)) {
  if (broken_) return client_failure(*broken_);
  const auto reply = send_and_receive(request.bytes());
  if (!reply) return client_failure(broken_.emplace(reply.error()));
  if (const Status status = decode_header(*reply).status; status != Status::success) {
    return tl::make_unexpected(ClientFailure{errno_of(status), status});
  }
  std::optional<T> decoded = decode(*reply);
  if (!decoded) return client_failure(broken_.emplace(EPROTO));
  return *std::move(decoded);
}

ClientResult<Resolution> Client::resolve(const std::optional<Address>& source, const Address& destination,
                                         uint32_t flags) {
  Message request(Header{Opcode::resolve});
  if (source) request.add(source->entry(entry_flag::source));
  return ask(request.add(destination.entry(entry_flag::destination | flags)), decode_resolution);
}

ClientResult<Resolution> Client::resolve(const PathRecord& example, uint32_t flags) {
  return ask(Message(Header{Opcode::resolve}).add({flags, EntryType::path, example.bytes}), decode_resolution);
}

ClientResult<std::vector<uint64_t>> Client::counters(uint8_t endpoint_index) {
  return ask(Message(Header{.opcode = Opcode::counters, .data = {0, endpoint_index}}), decode_counters);
}

ClientResult<std::vector<uint64_t>> Client::counters(const Address& source) {
  return ask(Message(Header{Opcode::counters}).add(source.entry(entry_flag::source)), decode_counters);
}

// Asks for port 0, which is all ports. Asking port by port would depend on the port counts.
ClientResult<std::vector<EndpointInfo>> Client::endpoints() {
  std::vector<EndpointInfo> found;
  for (uint8_t index = 1; index != 0; ++index) {
    auto endpoint = ask(Message(Header{.opcode = Opcode::endpoint, .data = {index}}), decode_endpoint);
    if (!endpoint && !endpoint.error().status) return tl::make_unexpected(endpoint.error());
    if (!endpoint) break;
    found.push_back(*std::move(endpoint));
  }
  return found;
}

Result<std::vector<uint8_t>, int> Client::send_and_receive(Bytes request) {
  const TimePoint deadline = std::chrono::steady_clock::now() + timeout_;
  if (send(socket_.get(), request.data(), request.size(), MSG_NOSIGNAL) < 0) {
    return tl::make_unexpected(errno_or_timeout());
  }
  std::vector<uint8_t> reply(header_size);
  IBX_TRY(receive(reply, deadline));
  const auto size = message_size(reply);
  if (!size || decode_header(reply).opcode != decode_header(request).opcode) return tl::make_unexpected(EPROTO);
  reply.resize(*size);
  IBX_TRY(receive(std::span(reply).subspan(header_size), deadline));
  return reply;
}

Result<void, int> Client::receive(std::span<uint8_t> into, TimePoint deadline) {
  while (!into.empty()) {
    const ssize_t size = recv(socket_.get(), into.data(), into.size(), MSG_DONTWAIT);
    if (size > 0) {
      into = into.subspan(size);
      continue;
    }
    if (size == 0 || errno != EAGAIN) return tl::make_unexpected(size == 0 ? ECONNRESET : errno);
    const int64_t left = to_milliseconds(deadline - std::chrono::steady_clock::now());
    if (left <= 0) return tl::make_unexpected(ETIMEDOUT);
    pollfd readable{socket_.get(), POLLIN};
    poll(&readable, 1, static_cast<int>(std::min<int64_t>(left, INT32_MAX)));
  }
  return {};
}

}  // namespace ibx::acm
