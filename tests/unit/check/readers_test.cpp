#include <gmock/gmock.h>

#include <random>

#include "base/text.h"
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

TEST(PlanReader, TakesWhatPeopleWrite) {
  for (const char* text : {
           "leaf,Port 1,a,P1\nleaf,U1/P12,b,port-2",
           "#From,FromPort,To,ToPort\nleaf,1,a,1\nleaf,12,b,2\n",
           "#To Port;From Port;From;To\n1;1;leaf;a\n2;12;leaf;b\n",
           "# the switch port, and, the host port, as of May\nleaf,1,a,1\nleaf,12,b,2\n",
           "From,To,From Port,To Port\nleaf,a,1,1\nleaf,b,12,2\n",
           "Port,Switch,Port,Host\n1,leaf,1,a\n12,leaf,2,b\n",
           "Switch,Host,Host port,Switch port\nleaf,a,1,1\nleaf,b,2,12\n",
           "Support ticket,Switch,Switch model,Port,Port GUID,Node,Port\n7,leaf,QM,1,,a,1\n7,leaf,QM,12,,b,2\n",
           "Src,Src Rack,Src Port,Dst,Dst Rack,Dst Port\nleaf,R1,1,a,R2,1\nleaf,R1,12,b,R2,2\n",
           "Node 1,Port 1,Node 2,Port 2\nleaf,1,a,1\nNode 1,Port 1,Node 2,Port 2\nleaf,12,b,2\n",
           "Cable,Switch,Port,Node,Port\n#1,leaf,1,a,1\n# a \"remark\n#2,leaf,12,b,2\n",
           "#Cable,Switch,Port,Node,Port\n#1,leaf,1,a,1\n#2,leaf,12,b,2\n",
           "Cable,Switch,Port,Node,Port\n1,leaf,1,a,1\n#2,leaf,3,c,1\n3,leaf,12,b,2\n",
           "From,Port,To,Port\nleaf,1,a,1\nleaf,3,,\nleaf,4,spare,-\nleaf,12,b,2\n",
           "Switch,Port,Host,Port,Cable type\nleaf,1,a,1,HDR\nleaf,12,b,2,2x200G\n",
       }) {
    EXPECT_EQ(read_plan(text), "leaf[1]-a[1] leaf[12]-b[2] ") << text;
  }
  EXPECT_EQ(read_plan("core,L02/U1/P7,a,1"), "core/L02[7]-a[1] ");
}

TEST(PlanReader, TakesAnAdapterFromItsOwnColumnOrThePorts) {
  for (const char* text : {
           "Switch,Switch Port,Host,HCA,Host Port\nleaf,3,a,mlx5_1,2\n",
           "Adapter,Switch,Port,Host,Port\nmlx5_1,leaf,3,a,2\n",
           "From,Port,To,HCA,Port\nleaf,3,a,a mlx5_1,2\n",
           "Switch,Port,Host,Device,Port\nleaf,3,a,mlx5_1,2\n",
           "Switch,Port,HCA,Port\nleaf,3,a mlx5_1,2\n",
           "leaf,3,a,mlx5_1:2",
           "leaf,3,a,mlx5_1 port 2",
           "StartDevice,StartPort,EndDevice,EndPort\nleaf,3,a,a mlx5_1/2\n",
       }) {
    EXPECT_EQ(read_plan(text), "leaf[3]-a mlx5_1[2] ") << text;
  }
  for (const char* text :
       {"Switch,Switch Port,Host,Host Port\nleaf,3,a,HCA-1\n", "Switch,Port,Host,HCA\nleaf,3,a,HCA-1\n",
        "StartDevice,StartPort,EndDevice,EndPort\nleaf,3,a,a HCA-1\n"}) {
    EXPECT_EQ(read_plan(text), "leaf[3]-a HCA-1[0] ") << text;
  }
}

TEST(PlanReader, TakesRatesAsTheyAreSpoken) {
  for (const auto& [written, meant] : {std::pair{"hdr", "HDR"},
                                       {"200G", "200G"},
                                       {"200", "200G"},
                                       {"400 Gb/s", "400G"},
                                       {"HDR100", "2xHDR"},
                                       {"4X XDR", "4xXDR"},
                                       {"FDR10", "FDR10"},
                                       {"200 Gb/sec (4X HDR)", "4xHDR"},
                                       {"-", ""}}) {
    EXPECT_EQ(read_plan(fmt::format("From,Port,To,Port,Speed\nleaf,1,a,1,{}", written)),
              fmt::format("leaf[1]-a[1]{} ", meant));
  }
  EXPECT_EQ(read_plan("From,Port,To,Port,Width,Speed\nleaf,1,a,1,2x,NDR"), "leaf[1]-a[1]2xNDR ");
  EXPECT_EQ(read_plan("leaf,1,a,1,3m,EDR"), "leaf[1]-a[1]EDR ");
}

TEST(PlanReader, SaysWhatItUsedAndWhatItPassedOver) {
  const auto plan = parse_baseline(
      "Hall 3\nNo,Switch,Port,Host,Port,Rate\n1,leaf,1,a,1,HDR\nRack 2\n#2,leaf,2,b,1\n3,leaf,3,,\n4,a,1,leaf,1,EDR\n",
      "f");
  EXPECT_THAT(
      plan.value().warnings,
      testing::ElementsAre("f: read 1 cable and 1 spare port, with nodes from columns 2 (Switch) and 4 (Host), "
                           "ports from 3 (Port) and 5 (Port), rates from 6 (Rate)",
                           "f: passed over 1 row as titles: line 4 'Rack 2'",
                           "f: passed over 1 row as comments: line 5 '#2'", testing::HasSubstr("line 7 'EDR'")));
  EXPECT_THAT(parse_baseline("leaf,one,a,one\nleaf,2,b,1", "f").value().warnings,
              testing::Contains(testing::HasSubstr("line 1 'leaf'")));
}

// Whatever is typed into one cell of a row, the row is counted or its line is named.
TEST(PlanReader, DropsNoRowWithoutAWord) {
  const std::array<std::string, 12> typed{"",    "x",      "Port",  "Port x", "P7",  "7",
                                          "1/2", "mlx5_0", "spare", "Switch", "HDR", "-"};
  std::mt19937 random(12);
  for (int round = 0; round < 2000; ++round) {
    std::vector<std::string> row{"leaf2", "5", "n5", "1"};
    for (std::string& cell : row) cell = random() % 2 == 0 ? cell : typed[random() % typed.size()];
    if (join(row, "").empty()) continue;
    const std::string text = "From,Port,To,Port\n" + join(row, ",") + "\nleaf1,1,n1,1\n";
    const auto plan = parse_baseline(text, "f");
    const std::string said = plan ? join(plan->warnings, " ") : plan.error().message;
    EXPECT_THAT(said, testing::ContainsRegex(
                          "^f:[23]: |2 cables|1 spare port|line 2|\\((Switch|x|spare|HDR|-|mlx5_0|Port x)\\)"))
        << text;
  }
}

TEST(PlanReader, HoldsToTheLimitOnNodes) {
  std::string text;
  for (size_t row = 0; row <= max_nodes / 2; ++row) text += fmt::format("a{0},1,b{0},1\n", row);
  EXPECT_EQ(read_plan(text), "f:50001: too large: the limit is 100000 nodes");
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
  const std::string heading = "From,Port,To,Port,Rate\n";
  EXPECT_THAT(read_plan(heading + "leaf,one,a,one\nleaf,2,b,1"), StartsWith("f:2: 'one' in column 2"));
  EXPECT_THAT(read_plan(heading + "leaf1,Port one,n1,Port one\nleaf,2,b,1"), StartsWith("f:2: 'Port one' in column 2"));
  EXPECT_THAT(read_plan(heading + "leaf,1,a,1,fast"), StartsWith("f:2: 'fast' in column 5 is not a rate"));
  EXPECT_THAT(read_plan("leaf,1,a,1,4xHRD"), StartsWith("f:1: '4xHRD' in column 5 is not a rate"));
  EXPECT_THAT(read_plan(heading + "leaf,1,caf\xe9,1"), StartsWith("f:2: 'caf ' in column 3 is not UTF-8"));
  EXPECT_THAT(read_plan(heading + "leaf,1,a,1\nleaf;2;b;1"), StartsWith("f:3: 'leaf;2;b;1' is all in one cell"));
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
