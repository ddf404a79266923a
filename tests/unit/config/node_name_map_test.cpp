#include "config/node_name_map.h"

#include <gmock/gmock.h>

namespace ibx {
namespace {

TEST(NodeNameMap, TakesLinesAsPeopleTypeThem) {
  const auto map = NodeNameMap::parse(
                       "\xef\xbb\xbf# rack 1\r\n\r\n  0x10\t\"leaf #1 (top)\"  # why\r\n0x10 \"second\"\n"
                       "32 bare name  # why\n0x30\n0X4A\"Zürich\x1b\"",
                       "m")
                       .value();
  EXPECT_EQ(map.name_of(Guid{0x10}, "x"), "leaf #1 (top)");
  EXPECT_EQ(map.name_of(Guid{0x20}, "x"), "bare name");
  EXPECT_EQ(map.name_of(Guid{0x30}, "own\tname"), "own name");
  EXPECT_EQ(map.name_of(Guid{0x4a}, "x"), "Zürich?");
}

TEST(NodeNameMap, NamesTheLineThatIsWrong) {
  for (const std::string line :
       {"leaf \"a\"", "0x10,\"a\"", "0x10 \"a", "0002c90300000020 \"a\"", "0001170300000020 \"a\""}) {
    EXPECT_THAT(NodeNameMap::parse("0x1 \"fine\"\n" + line, "m").error().message, testing::StartsWith("m:2: ")) << line;
  }
}

TEST(NodeNameMap, RefusesAMissingFileThatWasAskedFor) {
  EXPECT_THAT(NodeNameMap::load("/no/such/map").error().message, testing::HasSubstr("/no/such/map"));
}

}  // namespace
}  // namespace ibx
