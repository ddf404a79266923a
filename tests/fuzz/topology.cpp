#include "graph_writers.h"
#include "topology/topology_reader.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto parsed = ibx::parse_topology({reinterpret_cast<const char*>(data), size}, "fuzz");
  if (parsed) write_in_every_format(parsed->graph);
  return 0;
}
