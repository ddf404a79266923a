// A datagram from either of the kernel's sockets. Each RDMA request gets one reply, and nothing else gets any.
#include <cstdlib>

#include "acm/acm_bench.h"
#include "acm/kernel/kernel_request.h"
#include "acm/kernel/route_netlink.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibx::acm;
  AcmBench bench(2);
  bench.config.hosts = {{ip("10.0.0.2"), bench.gid(0)}};
  bench.start();

  int owed = 0;
  for (const NetlinkMessage& message : split_netlink_messages({data, size})) {
    std::ignore = decode_ipoib_link(message.body);
    std::ignore = decode_interface_address(message.body);
    std::ignore = decode_neighbour(message.body);
    std::ignore = decode_route(message.body);
    owed += is_kernel_request(message) ? 1 : 0;
    bench.service.value().handle_kernel(message, [&owed, sequence = message.sequence](ibx::Bytes reply) {
      if (split_netlink_messages(reply).at(0).sequence == sequence) --owed;
    });
  }
  bench.loop.run_for(std::chrono::seconds(10));
  if (owed != 0) std::abort();
  return 0;
}
