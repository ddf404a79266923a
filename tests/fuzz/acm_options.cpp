#include <cstdlib>

#include "acm/settings/options.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibx::acm;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  Warnings warnings;
  const auto options = parse_options(text, "fuzz", warnings);
  if (options &&
      (options->sa_depth == 0 || options->cache_size == 0 || options->sa_silence_limit() <= ibx::Duration())) {
    std::abort();
  }
  return 0;
}
