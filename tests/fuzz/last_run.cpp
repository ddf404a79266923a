#include "host/last_run.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto run = ibx::host::LastRun::parse({reinterpret_cast<const char*>(data), size}, "fuzz");
  if (run) static_cast<void>(run->text());
  return 0;
}
