// A client's stream, served by the whole service: each request gets exactly one reply, and that is well formed.
#include <cstdlib>

#include "acm/acm_bench.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibx::acm;
  AcmBench bench(2);
  bench.config.hosts = {{named("peer"), bench.gid(0)}};
  bench.config.options.node_descriptions = true;
  bench.network.links = {{InterfaceIndex{1}, bench.gid(1).guid, 0xffff, {ip("10.0.0.1")}}};
  bench.network.routes[ip("10.0.0.2")] = {InterfaceIndex{1}, ip("10.0.0.1")};
  bench.start();

  std::vector<AcmBench::Replies> asked;
  for (ibx::Bytes rest(data, size); rest.size() >= header_size;) {
    const auto length = message_size(rest);
    if (!length || *length > std::min(rest.size(), max_request_size)) break;
    asked.push_back(bench.send(rest.first(*length)));
    rest = rest.subspan(*length);
  }
  bench.loop.run_for(std::chrono::seconds(10));
  for (const AcmBench::Replies& replies : asked) {
    if (replies->size() != 1 || message_size(replies->front()) != replies->front().size()) std::abort();
  }
  return 0;
}
