#include "formats/importers/topology_reader.h"
#include "graph_writers.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto parsed = ibx::parse_topology({reinterpret_cast<const char*>(data), size}, "fuzz");
  if (parsed) write_in_every_format(parsed->graph);
  return 0;
}
