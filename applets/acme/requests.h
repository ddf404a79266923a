#pragma once

#include <optional>
#include <string>
#include <vector>

#include "acm/client/client.h"
#include "applets/acme/answers.h"

namespace ibx::applets::acme {

// Each is the letter that -f takes.
enum class AddressFormat : char { ip = 'i', name = 'n', lid = 'l', gid = 'g', unspecified = 'u' };

enum class CounterScope : uint8_t { none, totals, one_endpoint, each_endpoint, source };

// What the command line asks of each daemon.
struct Requests {
  AddressFormat format = AddressFormat::unspecified;
  std::vector<std::string> sources, destinations;
  bool cached_only = false;
  bool verify = false;
  unsigned repetitions = 1;

  CounterScope counters = CounterScope::none;
  uint8_t counted_endpoint = 0;
  std::optional<uint8_t> listed_endpoint;  // 0 is all
};

// `service` is the path of a unix socket, or a host.
acm::ClientResult<acm::Client> connect_to_service(const std::string& service, Duration timeout);
// The local daemon, wherever its server_mode has put it.
std::string local_service();

// Stops early if the connection breaks.
void ask(acm::Client& client, const Requests& requests, Answers& answers);

}  // namespace ibx::applets::acme
