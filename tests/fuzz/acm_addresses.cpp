// What is read from an address file reads the same when written out again.
#include <cstdlib>

#include "acm/settings/address_files.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibx::acm;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  Warnings warnings;
  for (const OwnAddress& own : parse_address_file(text, "fuzz", true, warnings).value_or(std::vector<OwnAddress>())) {
    const auto again = parse_address_file("\n" + to_string(own), "fuzz", true, warnings);
    if (again && (again->size() != 1 || again->front().address != own.address)) std::abort();
  }
  return 0;
}
