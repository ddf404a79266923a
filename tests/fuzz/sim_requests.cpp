// Any MADs into the embedded fabric, one after another, so that Sets change what later ones meet.

#include "base/event_loop.h"
#include "sim/fabric.h"
#include "sim/fat_tree.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibx;
  static const auto loop = make_asio_loop();
  sim::Fabric fabric(*loop, sim::fat_tree(2));
  const auto transport = fabric.attach(fabric.graph().origin());
  for (Bytes rest(data, size); !rest.empty(); rest = rest.subspan(std::min(rest.size(), Mad::size))) {
    const Lid to{rest.front()};  // the base version's byte doubles as the address
    (void)transport->send({.lid = to}, Mad::from(rest), std::chrono::seconds(1));
  }
  return 0;
}
