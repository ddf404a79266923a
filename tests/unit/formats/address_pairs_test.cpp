#include "formats/address_pairs.h"

#include <gtest/gtest.h>

#include <array>
#include <random>

namespace ibx {
namespace {

TEST(AddressPairs, HowAFileWasSavedDoesNotMatter) {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    const std::string ending = std::array{"\n", "\r\n", "\r"}[random() % 3];
    const auto blank = [&] { return std::array{" ", "\t", "  "}[random() % 3]; };
    std::string text = random() % 2 == 0 ? "\xef\xbb\xbf" : "";
    const size_t count = random() % 5;
    for (size_t i = 0; i < count; ++i) {
      text += fmt::format("# pair {0}{1}{2}{0}{3}gpu{0}{4}{1}", i, ending, blank(), blank(), i % 2 == 0 ? " # x" : "");
    }
    const std::vector<AddressPair> pairs = parse_address_pairs(text, "pairs").value();
    ASSERT_EQ(pairs.size(), count);
    for (size_t i = 0; i < count; ++i) {
      EXPECT_EQ(fmt::format("{}:{},{},{}", pairs[i].line, pairs[i].from, pairs[i].to, pairs[i].rest),
                fmt::format("{}:{},gpu{},", 2 * i + 2, i, i));
    }
  }
}

TEST(AddressPairs, NothingIsDroppedSilently) {
  EXPECT_TRUE(parse_address_pairs("1 2\n3\n", "pairs").error().message.starts_with("pairs:2: "));
  EXPECT_EQ(parse_address_pairs("1 2 3 4", "pairs").value().at(0).rest, "3 4");
}

}  // namespace
}  // namespace ibx
