#include "formats/sample_topology.h"

namespace ibx::samples {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::StartsWith;

std::string refusal_of(std::string_view text) {
  const auto parsed = parse_topology(text, "f");
  return parsed ? "accepted" : parsed.error().message;
}

std::vector<std::string> warnings_of(std::string_view text) { return parse_topology(text, "f").value().warnings; }

TEST(TopologyReader, GivesBackWhatTheFileSays) {
  EXPECT_EQ(text_from(graph_from(two_switches)), two_switches);
  const auto parsed = parse_topology(two_switches, "f").value();
  EXPECT_THAT(parsed.warnings, IsEmpty());
  EXPECT_EQ(parsed.ids[2], "H-0000000000000100");
  EXPECT_EQ(parsed.graph.origin(), (PortRef{2, 2}));
  EXPECT_EQ(parsed.graph.port({1, 1}).info.value().get(PortInfo::state), PortState::active);
  EXPECT_EQ(parsed.graph.port({0, 2}).info.value().get(PortInfo::state), PortState::init);
  EXPECT_EQ(parsed.graph.port({0, 3}).info.value().get(PortInfo::state), PortState::down);
}

TEST(TopologyReader, TakesFilesAsPeopleKeepThem) {
  const Graph graph = graph_from(two_switches);
  for (const std::string& text : {
           "\xef\xbb\xbf" + two_switches,
           replaced(two_switches, "\n", "\r\n"),
           replaced(two_switches, "\n", " \r\r\n  "),
           replaced(two_switches, "\t", "        "),
           replaced(two_switches, "\t", ""),
           two_switches.substr(0, two_switches.size() - 1),
           "=~=~ PuTTY log =~=~\n[root@admin ~]# ibnetdiscover\n" + two_switches + "Switch1 [ master ] (config) # ",
           two_switches + "[1]+  Done  sleep 5\n[12:00:01] Carol $ ",
           replaced(replaced(two_switches, "[3]", "[3](1/2/1)"), "[1]", "[1](1/1/1)"),
           replaced(two_switches, "[2](102)", "[2](2)(102)"),
           text_from(graph, {.full = true, .grouped = true}),
           "Chassis 1 (guid 0x20)\n" + replaced(two_switches, "[3]", "[3][ext 3]"),
       }) {
    EXPECT_EQ(text_from(graph_from(text)), two_switches) << text;
    EXPECT_THAT(warnings_of(text), IsEmpty()) << text;
  }
}

TEST(TopologyReader, TakesTheShortForm) {
  const auto parsed = parse_topology(
                          "Switch 8 \"a#1\"\n[1] \"h\"[2]\n[2] \"g\" w=1 s=3\n\n"
                          "Hca 2 \"h\"\n[2] \"a#1\"[1]\n\nHca 1 \"g\"\n[1] \"a#1\"[2]\n",
                          "f")
                          .value();
  const Graph& graph = parsed.graph;
  EXPECT_THAT(parsed.ids, ElementsAre("a#1", "h", "g"));
  EXPECT_EQ(graph.node(0).description.text(), "a#1");
  EXPECT_EQ(graph.origin(), (PortRef{1, 2}));
  EXPECT_EQ(graph.node(1).lid(2), Lid{});
  EXPECT_EQ(to_string(graph.node(1).rate(2)), "4xSDR");
  EXPECT_EQ(to_string(graph.node(2).rate(1)), "1xDDR");
  for (NodeIndex index = 0; index < graph.size(); ++index) EXPECT_EQ(graph.find(graph.node(index).guid()), index);
}

TEST(TopologyReader, RefusesEveryCut) {
  for (size_t size = 0; size + 1 < two_switches.size(); ++size) {
    const std::string cut = two_switches.substr(0, size);
    const bool is_a_lone_switch = cut.find("\"S-0000000000000020\"") != std::string::npos && !cut.ends_with("lmc") &&
                                  cut.find("\n[1]") == std::string::npos;
    if (!is_a_lone_switch) {
      EXPECT_THAT(refusal_of(cut), StartsWith("f:")) << cut;
    }
  }
  EXPECT_THAT(refusal_of(two_switches.substr(0, two_switches.find("\nvendid=0x0"))),
              AllOf(StartsWith("f:9: "), HasSubstr("R-0000000000000200"), HasSubstr("cut off after line")));
}

TEST(TopologyReader, RefusesContradictionsWithTheirLine) {
  const auto with = [](std::string_view from, std::string_view to) {
    return refusal_of(replaced(two_switches, from, to));
  };
  EXPECT_THAT(with("20\"[1]", "20\"[2]"), AllOf(StartsWith("f:8: "), HasSubstr("but line 16 says")));
  EXPECT_THAT(with("10\"[3]", "10\"[200]"), AllOf(StartsWith("f:8: "), HasSubstr("lists no cable")));
  EXPECT_THAT(with("Switch\t3", "Switch\t2"), AllOf(StartsWith("f:16: "), HasSubstr("only 2 ports")));
  EXPECT_THAT(with("Switch\t3", "Switch\t300"), StartsWith("f:14: '300' is not a valid number of ports"));
  EXPECT_THAT(with("[2]\t\"R", "[1]\t\"R"), AllOf(StartsWith("f:9: "), HasSubstr("listed twice")));
  EXPECT_THAT(with("lid 8 lmc", "lid 70000 lmc"), StartsWith("f:23: '70000' is not a valid LID"));
  EXPECT_THAT(refusal_of(two_switches + two_switches), HasSubstr("defined twice"));
  EXPECT_THAT(refusal_of("Switch 2 \"a\"\n[1] \"a\"[1]\n"), HasSubstr("leads to itself"));
  EXPECT_THAT(refusal_of("hello\n"), HasSubstr("no nodes"));
}

TEST(TopologyReader, WarnsOfWhatItPassesOver) {
  EXPECT_THAT(warnings_of(replaced(two_switches, "lid 3 12xNDR", "lid 3 4xNDR")),
              ElementsAre(AllOf(StartsWith("f:15: "), HasSubstr("12xNDR"), HasSubstr("(line 23) at 4xNDR"))));
  EXPECT_THAT(warnings_of(replaced(two_switches, "2xXDR", "2x???")), ElementsAre(HasSubstr("unknown")));
  EXPECT_THAT(warnings_of(replaced(two_switches, "\n[3]\t", "\n--More--\n[3]\t")),
              ElementsAre(StartsWith("f:16: skipped")));
}

TEST(TopologyReader, RefusesMoreNodesThanTheLimit) {
  std::string text;
  for (size_t node = 0; node <= max_nodes; ++node) text += fmt::format("Hca 1 \"{}\"\n", node);
  EXPECT_THAT(refusal_of(text), StartsWith("f:100001: too large"));
}

TEST(TopologyReader, TakesTheGuidFromTheId) {
  const std::string chips =
      "sysimgguid=0xff\nswitchguid=0xff(10)\nSwitch 2 \"S-0000000000000010\"\n[1] \"S-0000000000000020\"[1] # 4xHDR\n"
      "sysimgguid=0xff\nswitchguid=0xff(20)\nSwitch 2 \"S-0000000000000020\"\n[1] \"S-0000000000000010\"[1] # 4xHDR\n";
  const auto parsed = parse_topology(chips, "f").value();
  EXPECT_EQ(parsed.graph.node(0).guid(), Guid{0x10});
  EXPECT_EQ(parsed.graph.node(1).guid(), Guid{0x20});
  EXPECT_EQ(parsed.graph.node(1).info.get(NodeInfo::system_guid), Guid{0xff});
  EXPECT_TRUE(parsed.warnings.empty());
  EXPECT_THAT(warnings_of(replaced(chips, "0xff(20)", "0x21(20)")), ElementsAre(StartsWith("f:7: the GUID in the id")));
}

}  // namespace
}  // namespace ibx::samples
