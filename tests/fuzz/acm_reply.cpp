// A daemon's stream, as the client takes it for each kind of question.
#include <sys/socket.h>

#include <array>

#include "acm/client/client.h"

namespace {

ibx::acm::Client client_that_hears(ibx::Bytes stream, ibx::Descriptor& daemon) {
  std::array<int, 2> ends{};
  socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data());
  daemon = ibx::Descriptor(ends[0]);
  send(daemon.get(), stream.data(), stream.size(), MSG_DONTWAIT);
  shutdown(daemon.get(), SHUT_WR);
  return {ibx::Descriptor(ends[1]), std::chrono::seconds(1)};
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  ibx::Descriptor daemon;
  const auto found = client_that_hears({data, size}, daemon).resolve(ibx::PathRecord(), 0);
  if (found && found->chosen_source) std::ignore = to_string(*found->chosen_source);
  std::ignore = client_that_hears({data, size}, daemon).counters(0);
  std::ignore = client_that_hears({data, size}, daemon).endpoints();
  return 0;
}
