#include "config/ibdiag_config.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  (void)ibx::IbdiagConfig().parse({reinterpret_cast<const char*>(data), size}, "fuzz");
  return 0;
}
