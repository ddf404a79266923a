#include "base/si_units.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

namespace ibx {

std::string with_si_prefix(double value, std::string_view unit) {
  constexpr std::array<std::string_view, 7> prefixes{"", "k", "M", "G", "T", "P", "E"};
  size_t step = 0;
  for (; value >= 999.5 && step + 1 < prefixes.size(); ++step) value /= 1000;
  int decimals = value < 9.995 ? 2 : static_cast<int>(value < 99.95);
  if (step == 0 && value == std::floor(value)) decimals = 0;
  return fmt::format("{:.{}f}{}{}{}", value, decimals, step == 0 && unit.empty() ? "" : " ", prefixes[step], unit);
}

}  // namespace ibx
