// Datagrams from other members of the multicast group. The service may answer each once, and with a proper reply.
#include <cstdlib>

#include "acm/acm_bench.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibx::acm;
  AcmBench bench(2);
  bench.has_verbs = true;
  bench.config.options.multicast.gives_paths = size % 2 == 1;
  bench.start();

  for (ibx::Bytes rest(data, size); !rest.empty();) {
    const ibx::Bytes datagram = rest.first(std::min(rest.size(), ibx::Mad::size));
    rest = rest.subspan(datagram.size());
    const auto message = decode_group_message(datagram);
    if (message && decode_group_message(encode_group_message(*message).bytes) != message) std::abort();
    bench.verbs.sent.clear();
    bench.verbs.inject({bench.gid(0), bench.lid(0), 999}, datagram);
    if (bench.verbs.sent.empty()) continue;
    const auto reply = decode_group_message(bench.verbs.sent.front().message.bytes);
    if (bench.verbs.sent.size() > 1 || !message || message->is_reply || !reply || !reply->is_reply) std::abort();
  }
  bench.ask(by_address(named("far")));
  return 0;
}
