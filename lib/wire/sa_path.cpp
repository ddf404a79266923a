#include "wire/sa_path.h"

namespace ibx {
namespace {

// By code, in Mb/s.
constexpr std::array<unsigned, 25> sa_rates{
    0,       0,       2'500,  10'000,  30'000,  5'000,   20'000, 40'000, 60'000,  80'000,  120'000, 14'000,   56'000,
    112'000, 168'000, 25'000, 100'000, 200'000, 300'000, 28'000, 50'000, 400'000, 600'000, 800'000, 1'200'000};

}  // namespace

unsigned sa_rate_in_mbps(uint8_t code) { return code < sa_rates.size() ? sa_rates[code] : 0; }

uint8_t sa_rate_code(LinkRate rate) {
  const unsigned mbps = rate.nominal_mbps();
  size_t best = 0;
  for (size_t code = 0; code < sa_rates.size(); ++code) {
    if (sa_rates[code] <= mbps && sa_rates[code] > sa_rates[best]) best = code;
  }
  return static_cast<uint8_t>(best);
}

}  // namespace ibx
