#include "formats/sample_topology.h"
#include "formats/stock/stock_walk.h"
#include "formats/stock/topology_diff.h"
#include "report/listings/graph_json.h"

// The interop tests compare these reports with the stock tool's. Here is what its simulator cannot show.
namespace ibx::samples {
namespace {

using testing::HasSubstr;
using testing::Not;

std::string diff_of(const std::string& changed, std::string_view keys) {
  Output out;
  write_diff(out, graph_from(two_switches), graph_from(changed), {}, DiffChecks::parse(keys).value());
  return out.text();
}

TEST(Reports, ShowTheNewestSpeeds) {
  Output out;
  write_ports_report(out, graph_from(two_switches), {});
  EXPECT_THAT(out.text(), HasSubstr("RT 65535  1 0x0000000000000201 2x XDR - SW     4  2 0x0000000000000020 ( "));
  EXPECT_THAT(out.text(), HasSubstr("CA     8  2 0x0000000000000102 12x NDR - SW     3  1 0x0000000000000011 ( "));
}

TEST(Reports, KeepControlCharactersOffTheTerminal) {
  Graph graph = graph_from(two_switches);
  graph.node(1).description = NodeDescription::from(bytes_of("a\x1b[2J\nb\xff"));
  EXPECT_THAT(text_from(graph), HasSubstr("# \"a [2J b \"\n"));
}

TEST(Reports, KeepARouterThatIsInAChassis) {
  const std::string text =
      text_from(graph_from(replaced(two_switches, "guid=0x200\nrt", "guid=0x20\nrt")), {.grouped = true});
  EXPECT_LT(text.find("rtguid=0x200"), text.find("Non-Chassis Nodes"));
}

TEST(Diff, ComparesOnlyWhatIsAskedFor) {
  const std::string moved = replaced(two_switches, "port 0 lid 3", "port 0 lid 30");
  EXPECT_EQ(diff_of(moved, "sw,ca,router,port,nodedesc"), "");
  EXPECT_EQ(diff_of(moved, "ca,lid"), "");
  EXPECT_THAT(diff_of(moved, "CA,port,lid"), HasSubstr("lid 3 12xNDR\n> [2](102)"));
  // The switch's port 2 has no cable, and so no line.
  EXPECT_THAT(diff_of(moved, "sw,lid"),
              testing::AllOf(HasSubstr("port 0 lid 30 lmc 0\n< [1]"), Not(HasSubstr("< [2]"))));
}

TEST(Diff, NotesAChangedNumberOfPorts) {
  EXPECT_THAT(diff_of(replaced(two_switches, "Switch\t3", "Switch\t9"), "sw,port"),
              testing::EndsWith("lmc 0\n< numports = 3\n> numports = 9\n"));
}

TEST(Diff, RefusesAnUnknownKey) { EXPECT_THAT(DiffChecks::parse("sw,lids").error().message, HasSubstr("'lids'")); }

TEST(StockWalk, EndsAtTheHopLimit) {
  Cabling chain;
  chain.cable("host", "sw0");
  for (int hop = 0; hop < 70; ++hop) chain.cable(fmt::format("sw{}", hop), fmt::format("sw{}", hop + 1));
  size_t nodes = 0;
  EXPECT_EQ(replay_stock_walk(chain.graph(), true, [&](const StockArrival&) { ++nodes; }), Route::max_hops);
  EXPECT_EQ(nodes, 64);
}

TEST(GraphJson, HasNullForWhatWasNotRead) {
  Graph graph = graph_from(two_switches);
  graph.port({0, 1}).info.reset();
  Output out;
  JsonWriter json(out);
  {
    const auto object = json.object();
    write_json_graph(json, {.graph = graph, .source = Source::cache}, NodeNameMap::parse("0x200 gw", "m").value());
  }
  EXPECT_THAT(out.text(), HasSubstr(R"("route":null,"ports":[{"port":1,"guid":"0x0000000000000201","lid":null,)"));
  EXPECT_THAT(out.text(), HasSubstr(R"({"a":{"guid":"0x0000000000000200","name":"gw","port":1,"lid":null},"b":)"));
  EXPECT_THAT(out.text(), HasSubstr(R"("port":2,"lid":4},"width":"2x","speed":"XDR","state":"Init"})"));
}

}  // namespace
}  // namespace ibx::samples
