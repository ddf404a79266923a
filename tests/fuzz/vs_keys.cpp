#include "config/vs_keys.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static_cast<void>(ibx::VsKeys().add_lines({reinterpret_cast<const char*>(data), size}, "fuzz"));
  return 0;
}
