#include <gmock/gmock.h>

#include "acm/settings/route_file.h"
#include "config/vs_keys.h"
#include "formats/fabric_file.h"

namespace ibx {
namespace {

TEST(UnseenText, ARefusalNamesWhatTheEyeCannotSee) {
  const auto refusal = [](std::string_view text) { return VsKeys().add_lines(text, "f").error().message; };
  EXPECT_EQ(refusal("0x1"), "f:1: expected a GUID and a key, both in hex");
  EXPECT_THAT(refusal("0x1\u00a00x2"), testing::HasSubstr("no-break spaces"));
  EXPECT_THAT(refusal("\x1b[31m0x1\x1b[0m 0x2"), testing::HasSubstr("colour codes"));
  EXPECT_THAT(parse_fabric_file("Switch\u00a08\u00a0\"S-0000000000000010\"\n", "f").error().message,
              testing::HasSubstr("no-break spaces"));
}

TEST(UnseenText, AColouredStateIsNotTakenForAnUnknownOne) {
  const auto file = parse_fabric_file(
      "CA: a:\n  0x11 2 1[  ] ==( 4X 25.78125 Gbps \x1b[31mInitialize\x1b[m/ LinkUp)==> 6 1[  ] \"leaf\" ( )\n", "f");
  ASSERT_FALSE(file);
  EXPECT_THAT(file.error().message, testing::HasSubstr("f:2: the link's rate and state cannot be read; it has a term"));
}

TEST(UnseenText, TheRowsUnderASpoiltHeadingGoToNoOtherPort) {
  const Guid own[] = {Guid{0x11}};
  acm::Warnings warnings;
  const auto dump = acm::parse_route_file(
      "Channel Adapter 0x11, base LID 1, LMC 0, port 1\n0x0002 : 1 : 4 : 16\n"
      "Switch\u00a00x20,\u00a0base\u00a0LID\u00a02,\u00a0port\u00a00\n0x0003 : 7 : 4 : 16\n",
      "f", own, warnings);
  EXPECT_EQ(dump.value().sections.at(Lid{1}).rows.size(), 1U);
  EXPECT_THAT(warnings, testing::ElementsAre(testing::HasSubstr("no-break spaces")));
}

}  // namespace
}  // namespace ibx
