#include <gmock/gmock.h>

#include "check/thresholds.h"

namespace ibx::check {
namespace {

TEST(ThresholdsReader, ChangesOnlyTheCountersThatItNames) {
  const auto thresholds =
      Thresholds::parse(
          "# site\r\n symbolerrorcounter = 0x20 # why\r\nPortXmitWait=0\nPortRcvErrors=off\nLinkRecovers=1\n", "f")
          .value();
  EXPECT_EQ(thresholds.of(Counter::symbol_errors), 32);
  EXPECT_EQ(thresholds.of(Counter::xmit_wait), 0);
  EXPECT_EQ(thresholds.of(Counter::rcv_errors), std::nullopt);
  EXPECT_EQ(thresholds.of(Counter::link_downed), 3);
  EXPECT_FALSE(thresholds.watched().contains(Counter::vl15_dropped));
  EXPECT_THAT(thresholds.warnings(), testing::ElementsAre(testing::StartsWith("f:5: passing over 'LinkRecovers'")));
}

TEST(ThresholdsReader, RefusesWhatItWouldMisread) {
  for (const char* line :
       {"SymbolErrorCounter=1,000", "SymbolErrorCounter=-1", "SymbolErrorCounter=", "SymbolErrorCounter 5"}) {
    const auto thresholds = Thresholds::parse(std::string("\n") + line, "f");
    ASSERT_FALSE(thresholds) << line;
    EXPECT_THAT(thresholds.error().message, testing::StartsWith("f:2: "));
  }
}

}  // namespace
}  // namespace ibx::check
