// Reads a port and its peer, guards it and changes it, while the input corrupts the replies.
#include "node/port_settings.h"

#include <fuzzer/FuzzedDataProvider.h>

#include "support/sim_bench.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibx;
  FuzzedDataProvider input(data, size);
  SimBench bench(sim::fat_tree(2));
  const SmpAddress leaf =
      input.ConsumeBool() ? SmpAddress::by_lid(bench.lid("leaf0-0")) : SmpAddress::directed(parse_route("0,1").value());
  const auto number = input.ConsumeIntegralInRange<PortNumber>(0, 3);
  bench.fabric.faults().tamper = [&](const sim::Delivery&, sim::Message& reply) {
    for (unsigned edits = input.ConsumeIntegralInRange(0U, 3U); edits > 0; --edits) {
      reply[input.ConsumeIntegralInRange<size_t>(64, 127)] = input.ConsumeIntegral<uint8_t>();
    }
    return true;
  };
  const auto port = read_port(bench.engine, leaf, number, true);
  if (!port) return 0;
  if (const auto peer = read_peer(bench.engine, *port, true)) shortfalls_of_link(*port, *peer);
  const PortSettings disable{.physical_state = PhysicalState::disabled};
  (void)check_safe_to_set(bench.engine, *port, disable);
  (void)write_port_info(bench.engine, *port, disable);
  return 0;
}
