#include <gmock/gmock.h>

#include "check/thresholds.h"
#include "formats/fabric_file.h"
#include "model/baseline.h"

namespace ibx::check {
namespace {

// The cables in one line, or the refusal.
std::string read_plan(std::string_view text) {
  const auto plan = parse_baseline(text, "f");
  if (!plan) return plan.error().message;
  std::string cables;
  for (const auto& [a, b, rate] : plan->cables) {
    cables += fmt::format("{}[{}]-{}[{}]{} ", plan->members[a.node].name, a.port, plan->members[b.node].name, b.port,
                          rate.is_stated() ? to_string(rate) : "");
  }
  return cables;
}

TEST(PlanReader, TakesWhatSpreadsheetsSave) {
  for (const char* text : {
           "leaf,1,a,1\nleaf,12,b,2",
           "\xef\xbb\xbfnode,port,node,port\r\nleaf,1,a,1\r\nleaf,12,b,2\r\n,,,\r\n",
           "sep=;\nRack 1, row 2, hall 3, 2024;;;\nSwitch;Port;Host;Port\nleaf;1,0;a;1\n;;;\nleaf;12;b;2;moved, twice, "
           "or so, once\n",
           "leaf\t1\ta\t1\nleaf\t12\tb\t2\n",
           "\"leaf\", \"01\" ,a\xc2\xa0,'1,\"a \"\"long\"\"\nnote\"\n# spare\nRack 2,,,\nLeaf,12.00,b,2\n",
           "#,Switch,Host,Switch port,Host port\n1,leaf,a,1,1\n2,leaf,b,12,2\n",
           ",From,Port,To,Port\n,leaf,1,a,1\n,a,1,leaf,1\n,leaf,12,b,2\n",
       }) {
    EXPECT_EQ(read_plan(text), "leaf[1]-a[1] leaf[12]-b[2] ") << text;
  }
  EXPECT_EQ(read_plan("MF0;x:y/U1,1,MF0;z;w,2,4xHDR"), "MF0;x:y/U1[1]-MF0;z;w[2]4xHDR ");
}

TEST(PlanReader, RefusesWithTheLine) {
  using testing::StartsWith;
  EXPECT_THAT(read_plan("leaf,1,a,1\nleaf,two,b,1"), StartsWith("f:2: 'two' in column 2 is not a port number"));
  EXPECT_THAT(read_plan("leaf,1/1/1,a,1/1"), StartsWith("f:1: '1/1/1' in column 2"));
  EXPECT_THAT(read_plan("leaf,1,a,256"), StartsWith("f:1: '256' in column 4"));
  EXPECT_THAT(read_plan("leaf,1,a,1\nleaf,2,b"), StartsWith("f:2: column 4 is empty"));
  EXPECT_THAT(read_plan("leaf,1,a,1\nleaf,x,b,y"), StartsWith("f:2: "));
  EXPECT_THAT(read_plan("leaf,1,a,1\n\"leaf,2,b,1\n\n"), StartsWith("f:2: a quote is never closed"));
  EXPECT_THAT(read_plan("leaf,3,a,1\nleaf,3,b,1"),
              StartsWith("f:2: \"leaf\" port 3 already has another cable, on line 1"));
  EXPECT_THAT(read_plan("leaf,3,leaf,3"), StartsWith("f:1: \"leaf\" port 3 leads to itself"));
  EXPECT_THAT(read_plan("node,port,node,port\n"), StartsWith("f: no cables in it"));
  EXPECT_THAT(read_plan("PK\x03\x04"), StartsWith("f: this is a workbook"));
  EXPECT_THAT(read_plan("Switch 2 \"s\"\n[1] \"h\"[1]\n"), testing::HasSubstr("cut off"));
}

TEST(ThresholdsReader, ChangesOnlyTheCountersThatItNames) {
  const auto thresholds =
      Thresholds::parse(
          "# site\r\n symbolerrorcounter = 0x20 # why\r\nPortXmitWait=0\nPortRcvErrors=off\nLinkRecovers=1\n", "f")
          .value();
  EXPECT_EQ(thresholds.of(Counter::symbol_errors, {.link_downed = 3}), 32);
  EXPECT_EQ(thresholds.of(Counter::xmit_wait, {}), 0);
  EXPECT_EQ(thresholds.of(Counter::rcv_errors, {}), std::nullopt);
  EXPECT_EQ(thresholds.of(Counter::link_downed, {}), 10);
  EXPECT_FALSE(thresholds.watched().contains(Counter::xmit_discards));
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
