#include "check/scope.h"

#include "check/check_bench.h"
#include "formats/fabric_file.h"

namespace ibx::check {
namespace {

class ScopeTest : public testing::Test {
 protected:
  // The kinds of the findings that are left, and "unchecked" for each gap; or the refusal.
  std::string only(const std::string& list) {
    const Snapshot snapshot = take_snapshot(bench.engine, {bench.criteria.parts()});
    std::array examinations{examine(snapshot, bench.criteria)};
    const Result<size_t> left_out = limit_to_names(examinations, {&list, 1});
    return left_out ? kinds_in(conclude(examinations[0])) : left_out.error().message;
  }

  std::string with_plan(std::string_view plan) {
    bench.criteria.baselines = {parse_baseline(plan, "plan").value()};
    const Snapshot snapshot = take_snapshot(bench.engine, {bench.criteria.parts()});
    Examination examination = examine(snapshot, bench.criteria);
    limit_to_baselines(examination);
    return kinds_in(conclude(examination));
  }

  static std::string kinds_in(const Verdict& verdict) {
    std::vector<std::string> kinds;
    for (const Finding& finding : verdict.findings) kinds.emplace_back(to_string(finding.kind));
    kinds.insert(kinds.end(), verdict.unchecked.size(), "unchecked");
    return join(kinds, " ");
  }

  CheckBench bench;
};

TEST_F(ScopeTest, KeepsTheFindingsAtTheChosenNodes) {
  bench.degrade(bench.port("h11", 1), "1xEDR");
  EXPECT_EQ(only("h[10-13]"), "narrow_link");
  EXPECT_EQ(only("leaf1"), "narrow_link");
  EXPECT_EQ(only("h2*,spine0"), "");
  EXPECT_EQ(only("laef1"), "no node is called 'laef1'; did you mean 'leaf1'?");
}

TEST_F(ScopeTest, KeepsWhatConcernsEveryNode) {
  bench.fabric.start_sm(bench.port("h12", 1), SmState::master);
  EXPECT_EQ(only("h21"), "several_master_sms");
}

TEST_F(ScopeTest, KeepsTheGapsAtBothEndsOfAChosenCable) {
  for (const char* name : {"h11", "leaf2"})
    bench.fabric.silence(bench.node(name), {.mad_class = MadClass::performance});
  EXPECT_EQ(only("h11"), "unchecked");
  EXPECT_EQ(only("h21"), "unchecked");
  EXPECT_EQ(only("h12"), "");
}

TEST_F(ScopeTest, ANameThatIsAbsentIsNeverHealthy) {
  EXPECT_EQ(only("h[10-14]"), "unchecked");
  bench.fabric.unlink(bench.port("h11", 1));
  EXPECT_EQ(only("h[10-13]"), "missing_node unchecked");
  EXPECT_EQ(only("h11"), "missing_node unchecked");
  EXPECT_EQ(only("h12"), "");
}

TEST_F(ScopeTest, UplinksThatAreAllInactiveCutOffTheHostsOfTheirLeaf) {
  bench.fabric.hold_in_init(bench.port("leaf1", 7));
  EXPECT_EQ(only("h11"), "");
  bench.fabric.hold_in_init(bench.port("leaf1", 8));
  EXPECT_THAT(only("h11"), StartsWith("inactive_link"));
  EXPECT_EQ(only("h21"), "");
}

TEST_F(ScopeTest, APlansSparePortMustBeEmpty) {
  EXPECT_EQ(with_plan("leaf1,1,h10,1\nleaf1,5,spare\n"), "");
  EXPECT_EQ(with_plan("leaf1,1,h10,1\nleaf1,2,spare\n"), "new_link");
}

TEST_F(ScopeTest, AHostThatIsLostWithItsSwitchIsNotHealthy) {
  bench.take_baseline();
  for (const PortNumber port : {7, 8}) bench.fabric.unlink(bench.port("leaf2", port));
  EXPECT_EQ(only("h21"), "missing_node");
  EXPECT_EQ(only("h11"), "");
}

TEST_F(ScopeTest, APlanOfOneRackIsHeldToItsOwnCables) {
  const std::string plan = "leaf1,1,h10,mlx5_0\nleaf1,7,spine0,2\n";
  bench.degrade(bench.port("leaf2", 7), "1xEDR");  // it ends at a switch that the plan names
  EXPECT_EQ(with_plan(plan), "");
  bench.degrade(bench.port("h10", 1), "1xEDR");
  EXPECT_EQ(with_plan(plan + "leaf1,5,spine0,5\n"), "missing_link narrow_link");
}

TEST_F(ScopeTest, APlansAdaptersAreUncheckedIfNoneIsCalledSo) {
  EXPECT_EQ(with_plan("leaf1,1,h10,HCA-1\n"), "unchecked");
  EXPECT_THAT(with_plan("Switch,Port,Host,HCA,Port\nleaf1,1,h10,slot 1,1\nleaf1,2,h10,slot 2,1\n"),
              HasSubstr("unchecked"));
  EXPECT_EQ(with_plan("Switch,Port,Host,HCA,Port\nleaf1,1,h10,ConnectX-6,1\n"), "");
}

TEST_F(ScopeTest, APlansRateMayBeASpeedOrAFigure) {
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
