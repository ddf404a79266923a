#include <gmock/gmock.h>

#include <random>

#include "base/text.h"
#include "formats/csv.h"
#include "formats/fabric_file.h"
#include "formats/plan/fit.h"
#include "formats/plan/writer.h"

namespace ibx {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

std::string cables_in(const Baseline& plan) {
  std::string cables;
  for (const auto& [a, b, rate] : plan.cables) {
    cables += fmt::format("{}[{}]-{}[{}]{} ", plan.members[a.node].name, a.port, plan.members[b.node].name, b.port,
                          rate.is_stated() ? to_string(rate) : "");
  }
  return cables;
}

// The cables in one line, or the refusal.
std::string read_plan(std::string_view text, std::string_view columns = {}) {
  PlanChoices choices;
  if (!columns.empty()) choices.columns = ColumnChoice::parse(columns).value();
  const auto plan = parse_baseline(text, "f", choices);
  return plan ? cables_in(*plan) : plan.error().message;
}

// One switch, "leaf", with these adapters on its ports from 1.
Snapshot leaf_with(const std::vector<std::string>& adapters, uint16_t model = 0xd2f2, unsigned ports = 65) {
  std::string leaf = fmt::format("devid={:#x}\nSwitch {} \"S-0000000000000100\" # \"leaf\"\n", model, ports);
  std::string hosts = "\ndevid=0x1021\n";
  for (size_t port = 1; port <= adapters.size(); ++port) {
    leaf += fmt::format("[{0}] \"H-{0:016x}\"[1]\n", port);
    hosts +=
        fmt::format("Ca 1 \"H-{0:016x}\" # \"{1}\"\n[1] \"S-0000000000000100\"[{0}]\n\n", port, adapters[port - 1]);
  }
  return parse_fabric_file(leaf + hosts, "fabric", {}).value().fabrics.front();
}

Baseline fitted(std::string_view text, const Snapshot& fabric) {
  Baseline plan = parse_baseline(text, "f").value();
  fit_plan(plan, {&fabric, 1}, {});
  return plan;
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
  EXPECT_THAT(plan.value().warnings,
              testing::UnorderedElementsAre(
                  "f: read 1 cable and 1 spare port, with nodes from columns 2 (Switch) and 4 (Host), "
                  "ports from 3 (Port) and 5 (Port), rates from 6 (Rate)",
                  "f: passed over 1 row as titles: line 4 'Rack 2'", "f: passed over 1 row as comments: line 5 '#2'",
                  HasSubstr("line 7 'EDR'")));
  EXPECT_THAT(parse_baseline("leaf,one,a,one\nleaf,2,b,1", "f").value().warnings,
              testing::Contains(HasSubstr("line 1 'leaf'")));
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
  EXPECT_THAT(read_plan("leaf,1,a,1\nleaf,two,b,1"), StartsWith("f:2: 'two' in column 2 is not a port number"));
  EXPECT_THAT(read_plan("leaf,1/2/2001,a,1"), HasSubstr("for a date"));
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
  EXPECT_THAT(read_plan("PK\x03\x04"), StartsWith("f: it is cut off"));
  EXPECT_THAT(read_plan("Switch 2 \"s\"\n[1] \"h\"[1]\n"), HasSubstr("cut off"));
}

TEST(PlanReader, ADittoMarkRepeatsTheCellAboveAndSwallowsNoRow) {
  EXPECT_EQ(read_plan("Switch,Port,Node,Port,Notes\nleaf,1,a,1,blue\n\",2,b,\",\"\nleaf,3,c,1,\"\n"),
            "leaf[1]-a[1] leaf[2]-b[1] leaf[3]-c[1] ");
  EXPECT_EQ(read_plan("leaf,1,a,1\n\"\"\"\",2,b,1\n"), "leaf[1]-a[1] leaf[2]-b[1] ");
}

TEST(PlanReader, NamesTheRowsThatAStrayQuoteHides) {
  const auto plan = parse_baseline("leaf,1,a,1,\"blue\nleaf,2,b,1,\nleaf,3,c,1,19\"\nleaf,4,d,1,\"a\nnote\"\n", "f");
  EXPECT_THAT(plan.value().unread_rows, ElementsAre(StartsWith("f:2: "), StartsWith("f:3: ")));
}

TEST(PlanReader, KeepsSparePortsThatNoOtherRowUses) {
  const auto plan = parse_baseline("From,Port,To,Port\nleaf,3,,\nleaf,4,a,1\nleaf,4,,\n-,,leaf,5\n", "f");
  EXPECT_THAT(plan.value().spare_ports, ElementsAre(PortRef{0, 3}, PortRef{0, 5}));
}

TEST(PlanReader, LeavesTheChoiceAmongThreePortColumnsToTheUser) {
  const std::string text = "Hall 3\nSwitch,vPort,pPort,Target,Target_Port,Gb\nleaf,33,17,a,1,200\n";
  EXPECT_THAT(read_plan(text), testing::AllOf(HasSubstr("three port columns"), HasSubstr("--columns")));
  for (const char* columns : {"switch, vport, Target, Target_Port", "1,2,4,5", "A,B,D,E"}) {
    EXPECT_EQ(read_plan(text, columns), "leaf[33]-a[1] ") << columns;
  }
  EXPECT_EQ(read_plan(text, "Switch,pPort,4,E,Gb"), "leaf[17]-a[1]200G ");
  EXPECT_THAT(read_plan(text, "Switch,Socket,Target,Target_Port"), HasSubstr("no row has all the titles"));
  EXPECT_EQ(read_plan("Von,Nr,Nach,Karte,Nr\nleaf,3,a,mlx5_1,2\n", "Von,Nr,Nach+Karte,Nr"), "leaf[3]-a mlx5_1[2] ");
  for (const char* columns : {"1,2,3", "0,1,2,3", "1,,3,4", "1,2,3,4,5,6"}) {
    EXPECT_FALSE(ColumnChoice::parse(columns)) << columns;
  }
}

TEST(PlanFit, MapsALabelByTheModelOfItsSwitch) {
  const char* text = "leaf,1/2/1,a,1\nleaf,sw1p1,b,1\nleaf,9,c,1\n";
  const Baseline on_quantum_2 = fitted(text, leaf_with({"a"}));
  EXPECT_EQ(cables_in(on_quantum_2), "leaf[9]-c[1] leaf[3]-a[1] ");
  EXPECT_THAT(on_quantum_2.unread_rows, ElementsAre(StartsWith("f:2: ")));
  EXPECT_EQ(cables_in(fitted(text, leaf_with({"a"}, 0xd2f2, 129))), "leaf[9]-c[1] leaf[5]-a[1] ");
  EXPECT_THAT(fitted(text, leaf_with({"a"}, 0xcb20, 36)).unread_rows, testing::SizeIs(2));
  EXPECT_EQ(cables_in(fitted("leaf,IB1/7,a,1", leaf_with({"a"}, 0xd2f0, 41))), "leaf[7]-a[1] ");
  EXPECT_EQ(cables_in(fitted("core,Blade 16_Port 2/20,a,1", leaf_with({"a"}))), "a[1]-core/L16/U2[20] ");
}

TEST(PlanFit, ALabelledPortIsSpareOnlyIfNoRowGivesItACable) {
  const Baseline plan = fitted("leaf,1/2/1,a,1\nleaf,1/2/1,,\nleaf,1/2/2,,\n", leaf_with({"a"}));
  EXPECT_THAT(plan.spare_ports, ElementsAre(PortRef{0, 4}));
}

TEST(PlanFit, NumbersUnderHcaPortCountAHostsAdapters) {
  const std::string text = "Name,HCA/Port,Name,Port\na,1,leaf,1\na,2,leaf,2\nb,1,leaf,3\nb,2,leaf,4\n";
  EXPECT_EQ(cables_in(fitted(text, leaf_with({"a mlx5_0", "a mlx5_1", "b mlx5_0", "b mlx5_1"}))),
            "a mlx5_0[0]-leaf[1] a mlx5_1[0]-leaf[2] leaf[3]-b mlx5_0[0] leaf[4]-b mlx5_1[0] ");
  // The numbers do not shift on a host that has lost an adapter.
  const Baseline plan = fitted(text, leaf_with({"a mlx5_2", "a mlx5_5", "b mlx5_5"}));
  EXPECT_EQ(cables_in(plan), "a mlx5_2[0]-leaf[1] a mlx5_5[0]-leaf[2] leaf[3]-b mlx5_2[0] leaf[4]-b mlx5_5[0] ");
  EXPECT_THAT(plan.unread_rows, IsEmpty());
}

TEST(PlanWriter, NamesANodeByGuidWhereItsNameWouldNotFindIt) {
  const Snapshot fabric = leaf_with({"a mlx5_0", "twin mlx5_0", "twin mlx5_0", "localhost HCA-1"});
  Output out;
  write_cabling_plan(out, {&fabric, 1}, {});
  EXPECT_EQ(read_plan(out.text()),
            "leaf[1]-a mlx5_0[1] leaf[2]-0x0000000000000002[1] leaf[3]-0x0000000000000003[1] "
            "leaf[4]-0x0000000000000004[1] ");
}

TEST(PlanWriter, DoesNotMakeASlowLinkPartOfThePlan) {
  const auto file = parse_fabric_file(
      "Switch 8 \"S-0000000000000100\" # \"leaf\"\n"
      "[1] \"H-0000000000000001\"[1] # \"a\" lid 1 4xHDR\n[2] \"H-0000000000000002\"[1] # \"b\" lid 2 1xHDR\n\n"
      "Ca 1 \"H-0000000000000001\" # \"a\"\n[1] \"S-0000000000000100\"[1]\n\n"
      "Ca 1 \"H-0000000000000002\" # \"b\"\n[1] \"S-0000000000000100\"[2]\n",
      "fabric", {});
  Output out;
  write_cabling_plan(out, file.value().fabrics, {});
  EXPECT_EQ(read_plan(out.text()), "leaf[1]-a[1]4xHDR leaf[2]-b[1] ");
}

TEST(CsvWriter, NoCellIsAFormulaAndEachIsReadBack) {
  const std::vector<std::string> cells{"=1+1", "+a", "-b", "@c", "x;=d", "e,\"f\""};
  Output out;
  write_csv_row(out, cells);
  EXPECT_EQ(out.text(), "'=1+1,'+a,'-b,'@c,\"x;'=d\",\"e,\"\"f\"\"\"\n");
  std::vector<std::string> read;
  ASSERT_TRUE(for_each_csv_row(out.text(), "f", 4, [&](const CsvRow& row) {
    read.assign(row.cells.begin(), row.cells.end());
    return Result<>();
  }));
  EXPECT_EQ(read, cells);
}

}  // namespace
}  // namespace ibx
