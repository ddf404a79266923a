// Two readings of a small fabric whose replies in NVIDIA's class the input corrupts, and every report of them.
#include <fuzzer/FuzzedDataProvider.h>

#include <cstdlib>

#include "collect/hardware_reader.h"
#include "collect/watch.h"
#include "formats/snapshot/snapshot_file.h"
#include "support/hardware_reports.h"
#include "support/random_fabric.h"
#include "support/sim_bench.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibx;
  FuzzedDataProvider input(data, size);
  SimBench bench(switch_torus(1, 3));
  bench.fabric.faults().tamper = [&](const sim::Delivery& request, sim::Message& reply) {
    if (request.mad.get(Mad::mad_class) != MadClass::nvidia) return true;
    if (request.mad.get(Mad::method) != Method::get) std::abort();
    for (unsigned edits = input.ConsumeIntegralInRange(0U, 7U); edits > 0; --edits) {
      reply[input.ConsumeIntegral<uint8_t>()] = input.ConsumeIntegral<uint8_t>();
    }
    const auto fate = input.ConsumeIntegral<uint8_t>();
    if (fate == 1) std::fill(reply.begin() + Mad::header_size, reply.end(), 0xff);
    return fate != 2;
  };
  const Snapshot earlier = take_snapshot(bench.engine, {{.hardware = HardwareParts::all()}});
  Snapshot later = earlier;
  later.hardware = read_hardware(bench.engine, later.graph(), {.parts = HardwareParts::all(), .details = true});
  make_hardware_reports(later, &earlier);
  if (!decode_snapshots(encode_snapshots({&later, 1}).value(), "fuzz")) std::abort();
  return 0;
}
