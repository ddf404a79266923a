#pragma once

#include "acm/paths/path_query.h"
#include "base/event_loop.h"
#include "base/file.h"

namespace ibx::acm {

struct ClientFailure {
  int error_number = 0;          // as the stock client would show it
  std::optional<Status> status;  // if it was the daemon's answer
};

template <typename T>
using ClientResult = Result<T, ClientFailure>;

struct Resolution {
  PathRecord path;
  std::optional<Address> chosen_source;
};

// A blocking connection to ours or the stock daemon. Every call ends within the timeout. After a failure that is
// not the daemon's answer, the stream may be out of step, so every later call fails in the same way.
class Client {
 public:
  static ClientResult<Client> connect_unix(const std::string& path, Duration timeout);
  static ClientResult<Client> connect_tcp(const Address& ip, uint16_t port, Duration timeout);
  Client(Descriptor socket, Duration timeout) : socket_(std::move(socket)), timeout_(timeout) {}

  // `flags` are entry_flags.
  ClientResult<Resolution> resolve(const std::optional<Address>& source, const Address& destination, uint32_t flags);
  ClientResult<Resolution> resolve(const PathRecord& example, uint32_t flags);

  // Index 0 gives the totals.
  ClientResult<std::vector<uint64_t>> counters(uint8_t endpoint_index);
  ClientResult<std::vector<uint64_t>> counters(const Address& source);
  // All of them, on every port, in the daemon's order.
  ClientResult<std::vector<EndpointInfo>> endpoints();

  // Why it can no longer be used.
  [[nodiscard]] std::optional<int> broken() const { return broken_; }

 private:
  Result<std::vector<uint8_t>, int> send_and_receive(Bytes request);
  Result<void, int> receive(std::span<uint8_t> into, TimePoint deadline);
  template <typename T>
  ClientResult<T> ask(const Message& request, std::optional<T> (*decode)(Bytes));

  Descriptor socket_;
  Duration timeout_;
  std::optional<int> broken_;
};

// None unless the reply holds a path.
std::optional<Resolution> decode_resolution(Bytes reply);

}  // namespace ibx::acm
