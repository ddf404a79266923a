#include "check/scope.h"

#include "check/check_bench.h"
#include "formats/fabric_file.h"

namespace ibx::check {
namespace {

class Scope : public testing::Test {
 protected:
  // The kinds of the findings that are left, and "unchecked" for each gap; or the refusal.
  std::string only(const std::string& list) {
    const std::array fabrics{take_snapshot(bench.engine, {bench.criteria.parts()})};
    std::array verdicts{diagnose(fabrics[0], bench.criteria)};
    const KnownNodes known(fabrics, verdicts, bench.criteria);
    const auto chosen = known.index().select(std::array{list});
    if (!chosen) return chosen.error().message;
    known.limit(verdicts, *chosen);
    return kinds_in(verdicts[0]);
  }

  std::string with_plan(std::string_view plan) {
    bench.criteria.baseline = parse_baseline(plan, "plan").value();
    bench.check();
    limit_to_baseline(bench.verdict, bench.fabric.graph(), *bench.criteria.baseline, {});
    return kinds_in(bench.verdict);
  }

  static std::string kinds_in(const Verdict& verdict) {
    std::vector<std::string> kinds;
    for (const Finding& finding : verdict.findings) kinds.emplace_back(to_string(finding.kind));
    kinds.insert(kinds.end(), verdict.unchecked.size(), "unchecked");
    return join(kinds, " ");
  }

  CheckBench bench;
};

TEST_F(Scope, KeepsTheFindingsAtTheChosenNodes) {
  bench.degrade(bench.port("h11", 1), "1xEDR");
  EXPECT_EQ(only("h[10-13]"), "narrow_link");
  EXPECT_EQ(only("leaf1"), "narrow_link");
  EXPECT_EQ(only("h2*,spine0"), "");
  EXPECT_EQ(only("laef1"), "no node is called 'laef1'; did you mean 'leaf1'?");
}

TEST_F(Scope, KeepsWhatConcernsEveryNode) {
  const std::array fabrics{take_snapshot(bench.engine, {})};
  std::array verdicts{Verdict{.findings = {{.kind = Kind::several_master_sms, .ends = {{.name = "h00 mlx5_0"}}}}}};
  const KnownNodes known(fabrics, verdicts, {});
  EXPECT_EQ(known.limit(verdicts, known.index().all("h21")), 0);
}

TEST_F(Scope, KeepsAGapUnlessItIsAboutAnotherNode) {
  const std::array fabrics{take_snapshot(bench.engine, {})};
  const auto guid_of = [this](std::string_view name) { return bench.fabric.graph().node(bench.node(name)).guid(); };
  const Finding silence{.kind = Kind::silent_node, .ends = {{.name = "leaf0"}, {}}};
  std::array verdicts{Verdict{
      .findings = {silence},
      .unchecked = {{"counters", "all"}, {"counters", "own", guid_of("h21")}, {"counters", "other", guid_of("h11")}}}};
  const KnownNodes known(fabrics, verdicts, {});
  known.limit(verdicts, known.index().all("h21"));
  bench.verdict = verdicts[0];
  EXPECT_THAT(bench.gaps(), ElementsAre("all", "own", HasSubstr("1 silent node whose name is not known")));
}

TEST_F(Scope, AHostThatIsLostWithItsSwitchIsNotHealthy) {
  bench.take_baseline();
  for (const PortNumber port : {7, 8}) bench.fabric.unlink(bench.port("leaf2", port));
  EXPECT_EQ(only("h21"), "missing_node");
  EXPECT_EQ(only("h11"), "");
}

TEST_F(Scope, APlanOfOneRackIsHeldToItsOwnCables) {
  const std::string plan = "leaf1,1,h10,mlx5_0\nleaf1,7,spine0,2\n";
  bench.degrade(bench.port("leaf2", 7), "1xEDR");  // it ends at a switch that the plan names
  EXPECT_EQ(with_plan(plan), "");
  bench.degrade(bench.port("h10", 1), "1xEDR");
  EXPECT_EQ(with_plan(plan + "leaf1,5,spine0,5\n"), "missing_link narrow_link");
}

TEST_F(Scope, APlansAdaptersAreUncheckedIfNoneIsCalledSo) {
  EXPECT_EQ(with_plan("leaf1,1,h10,HCA-1\n"), "unchecked");
  EXPECT_THAT(with_plan("Switch,Port,Host,HCA,Port\nleaf1,1,h10,slot 1,1\nleaf1,2,h10,slot 2,1\n"),
              HasSubstr("unchecked"));
  EXPECT_EQ(with_plan("Switch,Port,Host,HCA,Port\nleaf1,1,h10,ConnectX-6,1\n"), "");
}

TEST_F(Scope, APlansRateMayBeASpeedOrAFigure) {
  bench.degrade(bench.port("h10", 1), "4xFDR");
  bench.degrade(bench.port("h11", 1), "1xEDR");
  EXPECT_EQ(with_plan("leaf1,1,h10,1,FDR\nleaf1,3,h12,1,100G\n"), "");
  EXPECT_EQ(with_plan("leaf1,1,h10,1,EDR\n"), "slow_link");
  EXPECT_EQ(with_plan("leaf1,1,h10,1,100G\n"), "slow_link");
  EXPECT_EQ(with_plan("leaf1,2,h11,1,EDR\n"), "narrow_link");
}

TEST(EqualNames, GetTheirGuidsInFindings) {
  Graph graph = small_fabric().take();
  graph.node(2).description = graph.node(0).description;
  const std::string leaf = fmt::format("\"spine0\" ({}) port 8 <-> \"spine1\" port 1", to_string(graph.node(2).guid()));
  CheckBench bench(std::move(graph));
  bench.degrade({2, 8}, "1xEDR");
  EXPECT_THAT(bench.check(), ElementsAre(HasSubstr(leaf)));
}

}  // namespace
}  // namespace ibx::check
