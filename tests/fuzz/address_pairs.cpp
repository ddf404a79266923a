#include "formats/address_pairs.h"

#include <cstdint>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static_cast<void>(ibx::parse_address_pairs({reinterpret_cast<const char*>(data), size}, "fuzz"));
  return 0;
}
