#include "history/accepted.h"

#include <array>
#include <cstdlib>

#include "check/diagnosis.h"
#include "checksummed.h"
#include "sim/demo.h"

// Whatever is read as an accepted fabric can be written again, and a fabric can be held to it.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibx;
  static const std::array snapshots{Snapshot{.topology = {sim::demo_graph()}}};
  const auto fabrics = history::decode_accepted(with_checksums(data, size), "fuzz");
  if (!fabrics) return 0;
  if (!history::decode_accepted(history::encode_accepted(*fabrics), "again")) std::abort();
  for (const history::AcceptedFabric& fabric : *fabrics) {
    check::diagnose(snapshots[0], {.baselines = {fabric.as_baseline(snapshots, {})}});
  }
  return 0;
}
