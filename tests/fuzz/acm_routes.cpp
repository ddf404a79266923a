#include <array>
#include <cstdlib>

#include "acm/settings/route_file.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ibx::acm;
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  Warnings warnings;
  const auto dump = parse_route_file(text, "fuzz", std::array{ibx::Guid{0x11}}, warnings);
  if (!dump) return 0;
  for (const auto& [lid, section] : dump->sections) {
    for (const RouteDump::Row& row : section.rows) {
      if (!ibx::is_unicast(row.destination) || row.sl > 15 || row.mtu == 0) std::abort();
    }
  }
  return 0;
}
