#include "config/node_name_map.h"

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto map = ibx::NodeNameMap::parse({reinterpret_cast<const char*>(data), size}, "fuzz");
  if (!map) return 0;
  for (const auto& [guid, name] : map->names()) {
    if (name.empty() || name.find_first_of("\n\x1b") != std::string::npos) std::abort();
  }
  return 0;
}
