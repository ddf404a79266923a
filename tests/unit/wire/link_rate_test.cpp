#include "wire/link_rate.h"

#include <gtest/gtest.h>

#include "wire/route.h"

namespace ibx {
namespace {

TEST(LinkRate, EveryRateSurvivesPortInfoAndText) {
  for (const uint8_t lanes : {1, 2, 4, 8, 12}) {
    for (auto speed = raw(Speed::sdr); speed <= raw(Speed::xdr); ++speed) {
      const LinkRate rate{lanes, static_cast<Speed>(speed)};
      PortInfo port, capabilities;
      store_rate(rate, port, capabilities);
      EXPECT_EQ(to_string(active_rate(port, capabilities, rate.speed == Speed::fdr10)), to_string(rate));
      EXPECT_EQ(parse_link_rate(to_string(rate)), rate);
    }
  }
}

TEST(LinkRate, ExtendedSpeedsCountOnlyWhereTheCapabilitySaysSo) {
  PortInfo port, capabilities;
  store_rate({4, Speed::edr}, port, capabilities);
  EXPECT_EQ(active_rate(port, PortInfo(), false).speed, Speed::qdr);
}

TEST(LinkRate, RefusesWhatIsNoRate) {
  for (const auto* text : {"", "HDR", "3xHDR", "4x", "4xABC"}) EXPECT_FALSE(parse_link_rate(text)) << text;
}

TEST(Route, HasAtMost63Hops) {
  std::string text = "0";
  for (size_t hop = 0; hop < Route::max_hops; ++hop) text += ",7";
  const Route longest = parse_route(text).value();
  EXPECT_EQ(to_string(longest), text);
  EXPECT_FALSE(longest.then(1));
  EXPECT_FALSE(parse_route(text + ",7"));
  EXPECT_FALSE(parse_route("0,256"));
}

}  // namespace
}  // namespace ibx
