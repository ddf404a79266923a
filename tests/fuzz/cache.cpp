#include "graph_writers.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto cached = ibx::decode_cache({reinterpret_cast<const char*>(data), size}, "fuzz");
  if (cached) write_in_every_format(cached->graph);
  return 0;
}
