#include <cstdlib>

#include "collect/watch.h"
#include "formats/snapshot/snapshot_file.h"
#include "routing/route_report.h"
#include "support/sim_bench.h"

// The input is laid over the switches' answers about their tables.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibx;
  SimBench bench;
  Bytes rest(data, size);
  bench.fabric.faults().tamper = [&rest](const sim::Delivery& request, sim::Message& reply) {
    const uint16_t attribute = request.mad.get(Mad::attribute);
    const bool is_in_use = attribute == LinearForwardingBlock::id || attribute == SlToVlTable::id ||
                           (attribute == MulticastForwardingBlock::id && request.mad.get(Mad::modifier) == 0);
    const size_t count = is_in_use ? std::min(rest.size(), LinearForwardingBlock::size) : 0;
    for (size_t index = 0; index < count; ++index) reply[Mad::smp_data.offset / 8 + index] ^= rest[index];
    rest = rest.subspan(count);
    return true;
  };
  const bool reads_again = size % 2 == 1;
  const std::array taken{take_snapshot(bench.engine, {{.tables = {true, true, reads_again}}})};
  const auto live = routing::survey_all_routes(taken[0]);
  const auto saved =
      routing::survey_all_routes(decode_snapshots(encode_snapshots(taken).value(), "fuzz").value().fabrics[0]);
  if (live.host_pairs.unreachable + live.host_pairs.unknown > live.host_pairs.all) std::abort();
  if (live.faults.size() != saved.faults.size() || live.credit_loops.size() != saved.credit_loops.size()) std::abort();
  return 0;
}
