#include "formats/slurm/slurm_jobs.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const auto is_known = [](const std::string& host) { return host.starts_with("gpu"); };
  static_cast<void>(ibx::parse_slurm_jobs({reinterpret_cast<const char*>(data), size}, "fuzz", is_known));
  return 0;
}
