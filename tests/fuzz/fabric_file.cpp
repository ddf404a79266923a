#include "formats/fabric_file.h"

#include "check/diagnosis.h"
#include "exporter/port_metrics.h"
#include "graph_writers.h"

// Whatever --from accepts can be printed, checked against itself and exported.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  const auto file = ibx::parse_fabric_file(bytes, "fuzz");
  if (!file) return 0;
  ibx::check::Criteria criteria;
  if (auto baseline = ibx::parse_baseline(bytes, "fuzz")) criteria.baselines = {*std::move(baseline)};
  for (const ibx::Snapshot& snapshot : file->fabrics) {
    if (snapshot.graph().size() != 0) write_in_every_format(snapshot.graph());
    ibx::check::diagnose(snapshot, criteria);
    ibx::port_metrics(snapshot, criteria.names);
  }
  return 0;
}
