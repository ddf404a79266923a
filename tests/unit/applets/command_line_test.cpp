#include "applets/common/command_line.h"

#include <gmock/gmock.h>

namespace ibx::applets {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

struct CommandLineTest : testing::Test {
  CommandLineTest() {
    line.flag("-p,--ports", "", ports);
    line.flag("-1,--one", "", one);
    line.flag("--progress", "", progress);
    line.number("-t,--timeout", "MS", "", timeout, 1);
    line.option("-m,--map", "FILE", "", map);
    line.operands("[A [B]]", "", operands, 0, 2);
  }

  // The error, or nothing.
  std::string parse(const std::vector<std::string>& words) {
    const auto outcome = line.parse(words);
    EXPECT_TRUE(outcome || outcome.error().is_usage);
    return outcome ? "" : outcome.error().message;
  }

  CommandLine line;
  bool ports = false, one = false, progress = false;
  uint16_t timeout = 0;
  std::string map;
  std::vector<std::string> operands;
};

TEST_F(CommandLineTest, AUniquePrefixIsEnough) {
  EXPECT_EQ(parse({"--po", "--time=0x10"}), "");
  EXPECT_TRUE(ports);
  EXPECT_EQ(timeout, 16);
  EXPECT_EQ(parse({"--p"}), "--p is ambiguous: it could be --ports or --progress");
}

TEST_F(CommandLineTest, TheLastValueWins) {
  EXPECT_EQ(parse({"-t", "1", "--timeout", "2", "-p", "-p", "-t3"}), "");
  EXPECT_EQ(timeout, 3);
}

TEST_F(CommandLineTest, LettersCombineAndMixWithOperands) {
  EXPECT_EQ(parse({"a", "-p1t5", "b"}), "");
  EXPECT_TRUE(ports && one);
  EXPECT_EQ(timeout, 5);
  EXPECT_THAT(operands, ElementsAre("a", "b"));
}

TEST_F(CommandLineTest, ValuesAndOperandsArriveAsTyped) {
  for (const std::string word : {"-p", "--", "[a,b]", "", "%%", "++", "a b", "\"a\"", "a=b", "{}"}) {
    EXPECT_EQ(parse({"-m", word, "--", word}), "");
    EXPECT_EQ(map, word);
    EXPECT_THAT(operands, ElementsAre(word));
  }
  EXPECT_FALSE(ports);
}

TEST_F(CommandLineTest, EachMistakeIsNamed) {
  EXPECT_EQ(parse({"--timeuot", "1"}), "there is no option --timeuot; did you mean --timeout?");
  EXPECT_EQ(parse({"-x"}), "there is no option -x");
  EXPECT_EQ(parse({"-t"}), "-t needs a value: MS");
  EXPECT_EQ(parse({"-t", "70000"}), "--timeout: '70000' is not a number from 1 to 65535");
  EXPECT_EQ(parse({"--ports=1"}), "--ports takes no value");
  EXPECT_EQ(parse({"a", "b", "c"}), "unexpected argument 'c'");
}

TEST_F(CommandLineTest, HelpComesBeforeABadValueAndShowsExamples) {
  line.example("-p", "List the ports");
  EXPECT_EQ(line.parse(std::vector<std::string>{"-t", "x", "--help"}), CommandLine::Outcome::help);
  EXPECT_THAT(line.help("ibx test", ""), HasSubstr("ibx test -p\n      List the ports"));
}

TEST_F(CommandLineTest, AnAttachedValueMayBeEmpty) {
  map = "old";
  EXPECT_EQ(parse({"--map=", "a"}), "");
  EXPECT_EQ(map, "");
  EXPECT_THAT(operands, ElementsAre("a"));
}

TEST_F(CommandLineTest, AnOptionalValueIsNoOption) {
  std::vector<std::string> waits;
  line.optional_value("-w,--wait", "S", "", [&waits](std::string_view value) {
    waits.emplace_back(value);
    return Result<>();
  });
  EXPECT_EQ(parse({"-w", "-pw", "1", "--wa", "-w2", "--wait=3", "-w", "--", "-"}), "");
  EXPECT_THAT(waits, ElementsAre("", "1", "", "2", "3", ""));
  EXPECT_THAT(operands, ElementsAre("-"));
}

TEST_F(CommandLineTest, AnAddedOptionTakesNoAbbreviationFromAStockTool) {
  bool added = false;
  line.flag("--pkey-idx", "Added", added);
  line.remove("--progress");
  EXPECT_NE(parse({"--p"}), "");
  line.keep_stock_abbreviations();
  EXPECT_EQ(parse({"--p"}), "");
  EXPECT_TRUE(ports && !added);
}

}  // namespace
}  // namespace ibx::applets
