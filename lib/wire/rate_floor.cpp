#include "wire/rate_floor.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace ibx {
namespace {

std::optional<LinkRate> rate_with(unsigned gbps, Speed speed) {
  for (const uint8_t lanes : {4, 2, 1}) {
    if (LinkRate{lanes, speed}.nominal_mbps() == gbps * 1000) return LinkRate{lanes, speed};
  }
  return std::nullopt;
}

// The slowest speed that gives it, which has the most lanes.
std::optional<LinkRate> usual_rate_with(unsigned gbps) {
  for (auto speed = raw(Speed::sdr); speed <= raw(Speed::xdr); ++speed) {
    if (const auto rate = rate_with(gbps, Speed{speed})) return rate;
  }
  return std::nullopt;
}

// A rate is written as a width, a speed and a figure, or some of them, in any order.
class RateWords {
 public:
  explicit RateWords(std::string_view text) : rest_(text) {}

  std::optional<RateFloor> read() {
    for (skip_marks(); !rest_.empty(); skip_marks()) {
      if (!take_speed() && !take_number() && !take("ib")) return std::nullopt;
    }
    if (speed_ == Speed::unknown) {
      RateFloor floor;
      floor.gbps = gbps_;
      return lanes_ == 0 && usual_rate_with(gbps_) ? std::optional(floor) : std::nullopt;
    }
    if (lanes_ == 0) return gbps_ == 0 ? LinkRate{0, speed_} : rate_with(gbps_, speed_);
    const auto rate = parse_link_rate(fmt::format("{}x{}", lanes_, to_string(speed_)));
    return rate && (gbps_ == 0 || rate->nominal_mbps() == gbps_ * 1000) ? rate : std::nullopt;
  }

 private:
  void skip_marks() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t()-_/"), rest_.size())); }

  bool take(std::string_view word) {
    if (!rest_.starts_with(word)) return false;
    rest_.remove_prefix(word.size());
    return true;
  }

  bool take_speed() {
    if (speed_ != Speed::unknown) return false;
    const std::string_view word = rest_.substr(0, rest_.starts_with("fdr10") ? 5 : 3);
    speed_ = parse_speed(word).value_or(Speed::unknown);
    return speed_ != Speed::unknown && take(word);
  }

  bool take_number() {
    const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
    const unsigned number = parse_number<uint16_t>(digits, 10).value_or(0);
    if (number == 0) return false;
    take(digits);
    skip_marks();
    if (!rest_.starts_with("xdr") && take("x")) return std::exchange(lanes_, number) == 0;
    const std::initializer_list<std::string_view> units{"gbit/s", "gb/sec", "gb/s", "gbps", "gbit", "gb", "g"};
    const bool has_unit = std::ranges::any_of(units, [this](std::string_view unit) { return take(unit); });
    return (has_unit || speed_ != Speed::unknown) && std::exchange(gbps_, number) == 0;
  }

  std::string_view rest_;
  unsigned lanes_ = 0, gbps_ = 0;
  Speed speed_ = Speed::unknown;
};

}  // namespace

LinkRate RateFloor::asked_of(LinkRate actual) const {
  if (gbps == 0) return {least.lanes != 0 ? least.lanes : actual.lanes, least.speed};
  if (actual.nominal_mbps() >= gbps * 1000) return actual;
  return rate_with(gbps, actual.speed).value_or(usual_rate_with(gbps).value_or(LinkRate()));
}

std::string to_string(const RateFloor& floor) {
  if (floor.gbps != 0) return fmt::format("{}G", floor.gbps);
  return floor.least.lanes == 0 ? std::string(to_string(floor.least.speed)) : to_string(floor.least);
}

Result<RateFloor> parse_rate_floor(std::string_view text) {
  if (const auto floor = RateWords(to_lower(trim(text))).read()) return *floor;
  return usage_error("'{}' is not a rate such as 4xHDR, HDR or 200G", text);
}

}  // namespace ibx
