#include "top/screen.h"

#include <gmock/gmock.h>

#include "top/summary.h"

namespace ibx::top {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

// Hosts send to one switch. Each of the first five leads in one order; the rest are idle.
Sample example(std::string via = "sim", PortNumber hosts = 5) {
  Sample sample{.via = std::move(via), .names = {"Switch"}, .linked_ports = 10, .read_ports = 10};
  for (PortNumber host = 1; host <= hosts; ++host) {
    sample.names.push_back(fmt::format("host{:02}", host));
    sample.flows.push_back({PortRef{host, 1}, PortRef{0, host}, {4, Speed::edr}, PortState::active, 0, 0, 0, 0});
  }
  sample.flows[0].drops_per_second = 3;
  sample.flows[1].bytes_per_second = 6.25e9;
  sample.flows[2].bytes_per_second = 3.125e9;
  sample.flows[2].rate.lanes = 1;
  sample.flows[3].waits_per_second = 4e7;
  sample.flows[4].new_errors = 12;
  sample.flows[4].worst.total = 40;
  return sample;
}

struct ScreenTest : testing::Test {
  static constexpr size_t heading = 4, first_row = 5, footer = 23;

  ScreenTest() { screen.show(0, example(), "12:00:00"); }

  std::vector<std::string> type(std::string_view typed, ScreenSize size = {}) {
    for (const Key key : parse_keys(typed)) screen.press(key);
    std::vector<std::string> texts;
    for (const StyledText& line : screen.draw(size)) texts.push_back(line.text());
    return texts;
  }

  Screen screen{std::vector<std::string>{"sim"}, {}};
};

TEST_F(ScreenTest, NamesTheLeadersWhateverTheOrder) {
  const auto lines = type("n");
  EXPECT_THAT(lines[0], AllOf(StartsWith("sim: 10 of 10 ports read"), testing::EndsWith("12:00:00")));
  EXPECT_EQ(lines[1], "Busiest        100%      host03[1] -> Switch[3]");
  EXPECT_EQ(lines[2], "Most waiting   40.0 M/s  host04[1] -> Switch[4]");
  EXPECT_EQ(lines[3], "Most errors    12        host05[1] -> Switch[5]");
}

TEST_F(ScreenTest, BarsShowTheShareOfEachLinksOwnRate) {
  const auto lines = type("");
  const auto filled = [&](size_t row) { return std::count(lines[row].begin(), lines[row].end(), '|'); };
  EXPECT_THAT(lines[first_row], HasSubstr("|] 100%"));
  EXPECT_THAT(lines[first_row + 1], AllOf(HasSubstr("6.25 GB/s"), HasSubstr(" ]  50%")));
  EXPECT_EQ(filled(first_row + 1), (filled(first_row) + 1) / 2);
  EXPECT_EQ(filled(first_row + 2), 0);
}

TEST_F(ScreenTest, EachOrderHasAKeyAndKeepsItsColumnOnANarrowScreen) {
  for (const auto& [key, host, column] : {std::tuple("t", "host02", "TRAFFIC"),
                                          {"w", "host04", "WAIT"},
                                          {"d", "host01", "DROP/s"},
                                          {"e", "host05", "ERRORS"},
                                          {"l", "host03", "LOAD"},
                                          {"nr", "host05", "FROM"}}) {
    const auto lines = type(key, {36, 24});
    EXPECT_THAT(lines[first_row], StartsWith(host)) << key;
    EXPECT_THAT(lines[heading], HasSubstr(column)) << key;
  }
}

TEST_F(ScreenTest, TheFilterTakesEveryWordInEitherCaseAtEitherEnd) {
  auto lines = type("/sWITCH  t04");
  EXPECT_THAT(lines[first_row], StartsWith("host04"));
  EXPECT_EQ(lines[first_row + 1], "");
  EXPECT_THAT(lines[3], HasSubstr("none"));
  EXPECT_THAT(type("\025switch[2]\r")[first_row], StartsWith("host02"));
  EXPECT_THAT(type("")[footer], AllOf(StartsWith("/switch[2]"), testing::EndsWith("1-1/1")));
  EXPECT_THAT(type("\x1b")[footer], testing::EndsWith("1-5/5"));
}

TEST_F(ScreenTest, LettersInAFilterAreNotCommands) {
  EXPECT_THAT(type("/qü")[first_row], HasSubstr("No link matches"));
  EXPECT_THAT(type("\x7f")[footer], StartsWith("Filter: q "));
  EXPECT_FALSE(screen.wants_to_quit());
  type("\rq");
  EXPECT_TRUE(screen.wants_to_quit());
}

TEST_F(ScreenTest, ScrollsWithinTheRows) {
  screen.show(0, example("sim", 50), "12:00:02");
  EXPECT_THAT(type("nk")[footer], testing::EndsWith("1-18/50"));
  EXPECT_THAT(type("\x1b[6~j")[first_row], StartsWith("host20"));
  EXPECT_THAT(type("\x1b[F\x1b[B")[footer - 1], StartsWith("host50"));
  EXPECT_THAT(type("\x1b[A")[footer], testing::EndsWith("32-49/50"));
  screen.show(0, example(), "12:00:04");
  EXPECT_THAT(type("")[first_row], StartsWith("host01"));
}

TEST_F(ScreenTest, APauseHoldsSamplesBack) {
  type(" ");
  screen.show(0, example("sim", 9), "12:00:02");
  EXPECT_THAT(type("")[0], HasSubstr("PAUSED 12:00:00"));
  EXPECT_THAT(type("")[footer], testing::EndsWith("/5"));
  EXPECT_THAT(type(" ")[footer], testing::EndsWith("/9"));
}

TEST_F(ScreenTest, ProblemsAreCountedAndListedWhole) {
  Sample sample = example();
  sample.problems = {"one two three four five six seven eight nine"};
  screen.show(0, sample, "12:00:02");
  EXPECT_THAT(type("")[0], HasSubstr("1 problem (p)"));
  const auto lines = type("p", {30, 10});
  EXPECT_EQ(lines[2], "- one two three four five six");
  EXPECT_EQ(lines[3], "  seven eight nine");

  sample.read_ports = 0;
  screen.show(0, sample, "12:00:04");
  EXPECT_THAT(type("\x1b")[2], HasSubstr("one two"));
}

TEST_F(ScreenTest, FitsAnySizeAndPassesNoControlCharacterOn) {
  Sample sample = example();
  sample.names[2] = "交换机交换机交换机交换机交换机交换机";
  sample.names[3] = "a\x1b[2Jb\xff\x80" + std::string(200, 'x');
  sample.problems = {sample.names[2] + sample.names[3]};
  screen.show(0, sample, "12:00:02");
  for (const char* keys : {"l", "e", "p", "?", "/x"}) {
    type(keys);
    for (const size_t columns : {1, 2, 3, 10, 39, 60, 80, 133, 500}) {
      for (const size_t rows : {1, 2, 3, 14, 60}) {
        const std::vector<StyledText> lines = screen.draw({columns, rows});
        ASSERT_EQ(lines.size(), rows);
        for (const StyledText& line : lines) {
          ASSERT_LE(line.width(), columns) << line.text();
          ASSERT_THAT(line.text(), Not(HasSubstr("\x1b")));
        }
      }
    }
  }
}

TEST_F(ScreenTest, ALongNameGivesWayToItsPort) {
  Sample sample = example();
  sample.names[3] = std::string(64, 'x');
  screen.show(0, sample, "12:00:02");
  EXPECT_THAT(type("")[first_row], ContainsRegex(R"(^x+~x+\[1\] Switch\[3\] .*100%)"));
}

TEST_F(ScreenTest, LesserColumnsGiveWayToWholeNames) {
  EXPECT_THAT(type("", {130, 24})[heading], HasSubstr("NOTE"));
  Sample sample = example();
  sample.names[3] = "MF0;row11-rack0903-ib1:MQM8700/U1";
  screen.show(0, sample, "12:00:02");
  const auto lines = type("", {130, 24});
  EXPECT_THAT(lines[first_row], StartsWith(sample.names[3] + "[1]"));
  EXPECT_THAT(lines[heading], Not(HasSubstr("NOTE")));
}

TEST(ScreenOfTwoFabrics, NamesTheFabricAndFiltersByIt) {
  Screen screen(std::vector<std::string>{"mlx5_0:1", "mlx5_0:2"}, {.filter = "MLX5_0:2"});
  screen.show(1, example("mlx5_0:2"), "12:00:00");
  screen.show(0, example("mlx5_0:1"), "12:00:01");
  const std::vector<StyledText> lines = screen.draw({});
  EXPECT_THAT(lines[0].text(), StartsWith("2 fabrics: 20 of 20 ports read"));
  EXPECT_THAT(lines[5].text(), StartsWith("mlx5_0:2 host03[1]"));
  EXPECT_THAT(lines.back().text(), testing::EndsWith("/5"));
}

TEST(PlainReport, HasEveryColumnAndOnlyTheFirstRows) {
  const std::string text = plain_report(example(), {Order::errors}, 1, "12:00:00");
  EXPECT_THAT(text, StartsWith("# 12:00:00 sim: 10 of 10 ports read, hosts send 0 B/s\n# Busiest "));
  EXPECT_THAT(text, HasSubstr("# Most errors    12        host05[1] -> Switch[5]\nFROM "));
  EXPECT_THAT(text, ContainsRegex("\nhost05.1. +Switch.5. +4xEDR +0 B/s . +. +0% +0 +0 +0 +12 +40 symbol errors\n$"));
  EXPECT_EQ(std::count(text.begin(), text.end(), '\n'), 6);
}

TEST(Keys, UnknownSequencesAreDroppedWhole) {
  using enum Key::Kind;
  EXPECT_THAT(parse_keys("a\x1b[1;5C\x1bOP\x1b[[A\x01\x1b[5~\x1b"),
              ElementsAre(Key{text, 'a'}, Key{page_up}, Key{escape}));
  EXPECT_THAT(parse_keys("\x1b[1;"), testing::IsEmpty());
}

TEST(Lines, WideCharactersTakeTwoColumnsAndAreNotSplit) {
  EXPECT_EQ(width_of("aü交"), 4);
  EXPECT_EQ(StyledText("a").add("ü交b", Style::bad).clip_to(3).text(), "aü");
}

TEST(Lines, ColourCanBeLeftOut) {
  const StyledText line = StyledText("a").add("b", Style::good);
  EXPECT_EQ(line.styled(true), "a\x1b[32mb\x1b[m");
  EXPECT_EQ(line.styled(false), "ab");
}

}  // namespace
}  // namespace ibx::top
