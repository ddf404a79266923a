#pragma once

#include "base/result.h"
#include "wire/link_rate.h"

namespace ibx {

// The least that a link must have, as people state it.
struct RateFloor {
  RateFloor() = default;
  RateFloor(LinkRate rate) : least(rate) {}  // NOLINT(google-explicit-constructor)

  LinkRate least;     // "HDR" leaves the width open, with 0 lanes
  unsigned gbps = 0;  // "200G" leaves both open: 4xHDR and 2xNDR will do

  [[nodiscard]] bool is_stated() const { return least.speed != Speed::unknown || gbps != 0; }
  [[nodiscard]] bool leaves_width_open() const { return least.lanes == 0 && gbps == 0; }
  // The width and speed that it asks of a link which runs at `actual`.
  [[nodiscard]] LinkRate asked_of(LinkRate actual) const;
  friend bool operator==(const RateFloor&, const RateFloor&) = default;
};

// "4xHDR", "HDR" or "200G"
std::string to_string(const RateFloor& floor);
// Those in either case, and also "HDR100" or "200 Gb/s (4X HDR)".
Result<RateFloor> parse_rate_floor(std::string_view text);

}  // namespace ibx
