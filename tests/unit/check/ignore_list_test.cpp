#include "check/ignore_list.h"

#include <random>

#include "check_bench.h"

namespace ibx::check {
namespace {

struct IgnoreListTest : testing::Test, CheckBench {
  // The kinds that are still reported.
  std::vector<Kind> left_by(std::string_view file) {
    IgnoreList list;
    EXPECT_TRUE(list.parse(file, "known")) << file;
    const Snapshot snapshot = take_snapshot(engine, {criteria.parts()});
    Conclusion conclusion = conclude({examine(snapshot, criteria)}, list);
    verdict = conclusion.verdicts.at(0);
    unused = conclusion.warnings;
    std::vector<Kind> kinds;
    for (const Finding& finding : verdict.findings) kinds.push_back(finding.kind);
    return kinds;
  }

  std::vector<std::string> unused;
};

TEST_F(IgnoreListTest, TakesAKindAPlaceOrAPastedLine) {
  degrade(port("leaf1", 2), "1xEDR");
  const std::string guid = to_string(fabric.graph().node(node("leaf1")).guid());
  for (const std::string& entry :
       std::vector<std::string>{"narrow_link", "Narrow_Link # all", "h11", "leaf1 Port 2: ticket 7",
                                "narrow_link: \"h11 mlx5_0\" port 1", guid + " port 2", "h11 <-> leaf1 port 2",
                                "error leaf1", "leaf1\xc2\xa0port 2", "\xef\xbb\xbf# known\r\n\r\n\tleaf1 \r\n"}) {
    EXPECT_THAT(left_by(entry), IsEmpty()) << entry;
    EXPECT_THAT(unused, IsEmpty()) << entry;
  }
  EXPECT_THAT(left_by("warning: " + verdict.ignored.at(0).message()), IsEmpty());
  for (const char* entry : {"slow_link", "leaf1 port 20", "leaf", "h1", "notice leaf1", "h11 <-> leaf2"}) {
    EXPECT_THAT(left_by(entry), ElementsAre(Kind::narrow_link)) << entry;
    EXPECT_THAT(unused, ElementsAre("known:1: this entry fits no finding"));
  }
  EXPECT_THAT(left_by("\x1b[1mleaf1\x1b[0m"), ElementsAre(Kind::narrow_link));
  EXPECT_THAT(unused, ElementsAre(testing::HasSubstr("colour codes")));
}

TEST_F(IgnoreListTest, AKnownFaultDoesNotHideANewOneOnItsCable) {
  degrade(port("leaf1", 2), "1xEDR");
  counters().set(port("leaf1", 2), Counter::symbol_errors, 5000);
  EXPECT_THAT(left_by("narrow_link leaf1 port 2"), ElementsAre(Kind::error_counters));
  EXPECT_THAT(left_by("narrow_link leaf1 port 2\nerror_counters h11"), IsEmpty());
}

TEST_F(IgnoreListTest, AKnownHostDoesNotHideThatTheFabricHasNoMaster) {
  fabric.silence(node("h00 mlx5_0"), {.attribute = SmInfo::id});
  EXPECT_THAT(left_by("h00"), ElementsAre(Kind::no_master_sm));
  EXPECT_THAT(left_by("no_master_sm the fabric"), IsEmpty());
}

TEST_F(IgnoreListTest, TakesRangesAndGlobs) {
  for (const char* host : {"h10", "h11", "h21"}) degrade(port(host, 1), "1xEDR");
  EXPECT_THAT(left_by("h[10-13]"), ElementsAre(Kind::narrow_link));
  EXPECT_THAT(left_by("narrow_link leaf* ports 1-2"), IsEmpty());
}

TEST_F(IgnoreListTest, APastedLineCoversItsOwnPlacesAndNoOthers) {
  for (const PortNumber number : {5, 6}) fabric.set_physical_state(port("leaf1", number), PhysicalState::disabled);
  const std::string pasted = "notice: " + (check(), verdict.findings.at(0).message());
  EXPECT_THAT(left_by(pasted), IsEmpty());
  for (const PortNumber number : {5, 6}) fabric.set_physical_state(port("leaf2", number), PhysicalState::disabled);
  EXPECT_THAT(left_by(pasted), ElementsAre(Kind::disabled_port));
  // A count is no place.
  EXPECT_EQ(left_by("notice: 2 ports: they are disabled").size(), 2);
  EXPECT_THAT(unused, ElementsAre(HasSubstr("names no place")));
}

// The refusal, or else the warning about an entry that has no effect.
std::string complaint_about(const std::string& file) {
  IgnoreList list;
  const Result<> parsed = list.parse(file, "known");
  return parsed ? conclude({}, list).warnings.at(0) : parsed.error().message;
}

TEST(IgnoreList, RefusesWhatItCannotReadWithItsLine) {
  for (const std::string entry :
       {"slow_lnk leaf1 port 2", "leaf1 port two", "\"leaf1", "warning", "leaf1 <->", "slow_link leaf1 port 300x"}) {
    EXPECT_THAT(complaint_about("# known\n" + entry), StartsWith("known:2: ")) << entry;
    // Released versions took any text after a kind, so such a file still loads.
    EXPECT_EQ(IgnoreList().parse(entry, "known").has_value(), entry.starts_with("slow_link")) << entry;
  }
}

TEST(IgnoreList, SaysSomethingOfEveryLineThatIsNoComment) {
  std::mt19937 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp): a fixed seed
  constexpr std::array words{"slow_link", "error", ":", " ", "\"", "leaf1", "port", "3", "<->", " #", "0x10"};
  for (int round = 0; round < 2000; ++round) {
    std::string line = "x";
    for (size_t count = random() % 8; count != 0; --count) line += words.at(random() % words.size());
    const std::string entry = line.substr(line.size() > 1 && std::isalpha(line[1]) != 0 ? 1 : 0);
    EXPECT_THAT(complaint_about(entry), StartsWith("known:1: ")) << line;
  }
}

}  // namespace
}  // namespace ibx::check
