#include "check/thresholds.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto thresholds = ibx::check::Thresholds::parse({reinterpret_cast<const char*>(data), size}, "fuzz");
  if (thresholds) static_cast<void>(thresholds->watched());
  return 0;
}
