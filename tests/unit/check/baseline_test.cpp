#include "check/check_bench.h"
#include "formats/fabric_file.h"

namespace ibx::check {
namespace {

// The fabric's cables, with hosts by their first word.
std::string plan_of(const Graph& graph) {
  std::string plan;
  for (const Link& link : graph.links()) {
    const auto name = [&](PortRef end) { return split_words(graph.node(end.node).description.text()).front(); };
    plan += fmt::format("{},{},{},{}\n", name(link.a), link.a.port, name(link.b), link.b.port);
  }
  return plan;
}

// Each of these runs with a saved topology and with a plan.
class AgainstBaseline : public testing::TestWithParam<bool> {
 protected:
  static void take_baseline(CheckBench& of, const Graph& graph) {
    of.criteria.baselines = {GetParam() ? parse_baseline(plan_of(graph), "plan").value() : Baseline::of(graph)};
  }
  void SetUp() override { take_baseline(bench, bench.fabric.graph()); }

  CheckBench bench;
};

INSTANTIATE_TEST_SUITE_P(Kinds, AgainstBaseline, testing::Bool(),
                         [](const auto& test) { return test.param ? "plan" : "topology"; });

TEST_P(AgainstBaseline, AnUnchangedFabricIsHealthy) {
  EXPECT_THAT(bench.check(), IsEmpty());
  EXPECT_THAT(bench.gaps(), IsEmpty());
}

TEST_P(AgainstBaseline, NamesWhatIsSilentAndWhatThatHides) {
  bench.fabric.silence(bench.node("h11"));
  bench.fabric.silence(bench.node("leaf2"));
  EXPECT_THAT(bench.check(),
              ElementsAre(AllOf(StartsWith(R"(silent_node "leaf2": it does not answer)"), HasSubstr("hides 4 nodes")),
                          StartsWith(R"(silent_node "leaf1" port 2 <-> "h11)")));
}

TEST_P(AgainstBaseline, AMissingSwitchTakesItsHostsAndLinksWithIt) {
  for (const PortNumber port : {7, 8}) bench.fabric.unlink(bench.port("leaf2", port));
  bench.fabric.unlink(bench.port("h11", 1));
  EXPECT_THAT(bench.check(), ElementsAre(AllOf(StartsWith(R"(missing_node "leaf2")"), HasSubstr("4 nodes"),
                                               HasSubstr(R"("spine[0-1]" port 3)")),
                                         StartsWith(R"(missing_node "h11)")));
}

TEST_P(AgainstBaseline, AMissingLinkSaysThatItsPortIsDisabled) {
  bench.fabric.set_physical_state(bench.port("leaf1", 8), PhysicalState::disabled);
  EXPECT_THAT(bench.check(), ElementsAre(AllOf(StartsWith("missing_link"), HasSubstr(R"("spine1" port 2)"),
                                               HasSubstr(R"("leaf1" port 8 is disabled)"))));
  EXPECT_THAT(bench.verdict.findings.at(0).advice, HasSubstr("portstate 0x0002c90300000070 8 enable"));
}

TEST_P(AgainstBaseline, AMovedCableIsNeitherMissingNorNew) {
  bench.recable(bench.port("h11", 1), bench.port("leaf2", 5));
  bench.recable(bench.port("spine0", 3), bench.port("leaf2", 6));
  bench.fabric.unlink(bench.port("leaf1", 8));
  bench.recable(bench.port("spine1", 8), bench.port("leaf1", 6));
  bench.degrade(bench.port("leaf1", 6), "4xEDR");  // ports that were never cabled start at SDR
  EXPECT_THAT(
      bench.check(),
      ElementsAre(
          StartsWith(R"(moved_link "leaf1" port 6 <-> "spine1" port 8)"),
          R"(moved_link "leaf2" port 5 <-> "h11 mlx5_0" port 1: the baseline has "leaf1" port 2 <-> "h11 mlx5_0" port 1)",
          AllOf(StartsWith(R"(moved_link "leaf2" port 6 <-> "spine0" port 3)"), HasSubstr(R"("leaf2" port 7)"))));
}

TEST_P(AgainstBaseline, TwoSwappedCablesAreOneFinding) {
  bench.recable(bench.port("h11", 1), bench.port("leaf2", 1));
  bench.recable(bench.port("h20", 1), bench.port("leaf1", 2));
  bench.recable(bench.port("spine0", 2), bench.port("leaf1", 8));
  bench.recable(bench.port("spine1", 2), bench.port("leaf1", 7));
  const auto swap = AllOf(StartsWith("moved_link"), HasSubstr("are swapped"));
  EXPECT_THAT(bench.check(), ElementsAre(swap, swap));
}

TEST_P(AgainstBaseline, FindsNewLinksAndNewNodes) {
  sim::Builder builder = small_fabric();
  builder.connect({2, 5}, {0, 5});
  builder.add_host("guest", {2, 6});
  const NodeIndex leaf = builder.add_switch("leaf3");
  builder.connect({leaf, 7}, {0, 4});
  builder.add_host("h30", {leaf, 1});
  CheckBench grown(builder.take());
  take_baseline(grown, bench.fabric.graph());
  EXPECT_THAT(grown.check(),
              ElementsAre(StartsWith(R"(thin_trunk "leaf3" <-> "spine1")"),
                          AllOf(StartsWith("new_node"), HasSubstr(R"("leaf3" is not in)"), HasSubstr("h30")),
                          StartsWith(R"(new_node "leaf0" port 6 <-> "guest" port 1)"),
                          StartsWith(R"(new_link "leaf0" port 5 <-> "spine0" port 5)")));
}

TEST_P(AgainstBaseline, AReplacedSwitchIsOneFinding) {
  Graph graph = small_fabric().take();
  graph.node(1).description = NodeDescription::from(bytes_of("Quantum Mellanox Technologies"));
  graph.node(1).info.set(NodeInfo::guid, Guid{0x77});
  CheckBench repaired(std::move(graph));
  take_baseline(repaired, bench.fabric.graph());
  EXPECT_THAT(repaired.check(),
              ElementsAre(AllOf(StartsWith("replaced_node"), HasSubstr(R"(where the baseline has "spine1")"))));
}

TEST(Baseline, FindsLinksThatAllSlowedDown) {
  CheckBench bench;
  bench.take_baseline();
  for (const PortNumber port : {1, 2, 3}) {
    for (const char* spine : {"spine0", "spine1"}) bench.degrade(bench.port(spine, port), "4xFDR");
  }
  EXPECT_THAT(
      bench.check(),
      ElementsAre(StartsWith(R"(slow_link "spine0": all 3 of its links are at 4xFDR, where the baseline has 4xEDR)"),
                  HasSubstr("spine1")));
}

TEST(Baseline, OfAnotherFabricIsUnchecked) {
  CheckBench bench;
  bench.criteria.baselines = {parse_baseline("x,1,h00,1\nx,2,y,1\n", "plan").value()};
  EXPECT_THAT(bench.check(), IsEmpty());
  EXPECT_THAT(bench.gaps(), ElementsAre(HasSubstr("none of this fabric's switches")));
}

TEST(Plan, MayNameAHostThatHasSeveralAdaptersOrUseGuidsAndMappedNames) {
  sim::Builder builder;
  const NodeIndex leaf = builder.add_switch("MF0;leaf:MQM8700/U1");
  for (const PortNumber port : {1, 2, 3}) builder.add_host(fmt::format("gpu.site mlx5_{}", port), {leaf, port});
  builder.add_host("unnamed", {leaf, 4});
  builder.add_host("Mellanox Technologies Aggregation Node", {leaf, 8});
  CheckBench bench(builder.take());
  bench.criteria.names = NodeNameMap::parse("0x0002c90300000040 \"Store 1\"", "map").value();
  bench.criteria.baselines = {
      parse_baseline("LEAF,1,gpu,1\nleaf,2,gpu,1\n0x0002c90300000000,3,gpu.site,1\nstore  1,1,leaf,4\n", "plan")
          .value()};
  EXPECT_THAT(bench.check(), IsEmpty());
  bench.fabric.unlink({leaf, 2});
  EXPECT_THAT(bench.check(), ElementsAre(AllOf(StartsWith("missing_link"), HasSubstr(R"(port 2 <-> "gpu" port 1)"))));
}

}  // namespace
}  // namespace ibx::check
