// A whole discovery of a small fabric whose replies the input corrupts, then every report of what was found.
#include "collect/discovery.h"

#include <fuzzer/FuzzedDataProvider.h>

#include "graph_writers.h"
#include "report/failures.h"
#include "support/random_fabric.h"
#include "support/sim_bench.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibx;
  FuzzedDataProvider input(data, size);
  SimBench bench(switch_torus(input.ConsumeIntegralInRange(1U, 2U), 3));
  bench.fabric.faults().jitter = std::chrono::milliseconds(input.ConsumeIntegralInRange(0, 30));
  unsigned to_spare = 0;
  bench.fabric.faults().tamper = [&](const sim::Delivery&, sim::Message& reply) {
    if (input.remaining_bytes() == 0 || to_spare-- > 0) return true;
    to_spare = input.ConsumeIntegralInRange(0U, 15U);
    constexpr size_t header_size = 24, attribute_end = 128;
    for (unsigned edits = input.ConsumeIntegralInRange(0U, 7U); edits > 0; --edits) {
      reply[input.ConsumeIntegralInRange<size_t>(0, attribute_end - 1)] = input.ConsumeIntegral<uint8_t>();
    }
    const auto fate = input.ConsumeIntegral<uint8_t>();
    if (fate == 1) reply.resize(input.ConsumeIntegralInRange(header_size, reply.size()));
    return fate != 2;
  };
  const Topology found = discover(bench.engine, {.node_limit = 40});
  for (const Failure& failure : found.failures) {
    describe(failure, found.graph, {});
  }
  if (found.graph.size() > 0) write_in_every_format(found.graph);
  return 0;
}
