// What got worse since a snapshot, and what counters say of reboots.
#include "check/check_bench.h"
#include "formats/fabric_file.h"
#include "formats/snapshot/snapshot_file.h"

namespace ibx::check {
namespace {

using namespace std::chrono_literals;

// Through a file, as an operator does.
void save_as_baseline(CheckBench& bench, std::vector<Snapshot> others = {}) {
  others.push_back(take_snapshot(bench.engine, {{Parts::all().counters, true, true}}));
  bench.criteria.baselines = {parse_baseline(encode_snapshots(others).value(), "then").value()};
}

void count(CheckBench& bench, std::string_view node, PortNumber port, Counter counter, uint64_t value) {
  bench.counters().set(bench.port(node, port), counter, value);
}

TEST(SinceBaseline, ATrunkThatWentDownOnceIsNewsAndOldErrorsAreNot) {
  CheckBench bench;
  count(bench, "leaf0", 7, Counter::symbol_errors, 5000);
  count(bench, "leaf1", 7, Counter::link_downed, 2);
  save_as_baseline(bench);
  EXPECT_THAT(bench.check(), IsEmpty());
  EXPECT_THAT(bench.gaps(), IsEmpty());
  count(bench, "leaf1", 7, Counter::link_downed, 3);
  count(bench, "leaf2", 8, Counter::rcv_errors, 4);
  EXPECT_THAT(bench.check(1s),
              ElementsAre(R"(link_went_down "leaf1" port 7 <-> "spine0" port 2: went down 1 time since the baseline)"
                          R"( | LinkDownedCounter 3 (+1) at "leaf1" port 7)",
                          AllOf(StartsWith(R"(new_errors "leaf2" port 8)"), HasSubstr("PortRcvErrors 4 (+4)"))));
}

TEST(SinceBaseline, ACounterThatWasClearedCountsFromZero) {
  CheckBench bench;
  count(bench, "leaf0", 7, Counter::symbol_errors, 5000);
  save_as_baseline(bench);
  count(bench, "leaf0", 7, Counter::symbol_errors, 0);
  EXPECT_THAT(bench.check(), IsEmpty());
  count(bench, "leaf0", 7, Counter::symbol_errors, 7);
  EXPECT_THAT(bench.check(), ElementsAre(HasSubstr("SymbolErrorCounter 7 (+7 since it was cleared)")));
}

TEST(SinceBaseline, AFullCounterCannotBeSaidToBeSteady) {
  CheckBench bench;
  bench.counters().set_capabilities({});
  count(bench, "leaf0", 7, Counter::symbol_errors, 65535);
  const auto is_called_full = ElementsAre(
      AllOf(HasSubstr("a counter is full"), HasSubstr("65535 (threshold 10, full)"), Not(HasSubstr("steady"))));
  EXPECT_THAT(bench.check(1s), is_called_full);
  save_as_baseline(bench);
  EXPECT_THAT(bench.check(), is_called_full);
}

TEST(SinceBaseline, ASwitchThatRestartedIsOneFinding) {
  CheckBench bench;
  save_as_baseline(bench);
  for (const char* leaf : {"leaf0", "leaf1", "leaf2"}) count(bench, leaf, 8, Counter::link_downed, 1);
  EXPECT_THAT(bench.check(), ElementsAre(StartsWith(R"(restarted_switch "spine1")")));
}

TEST(SinceBaseline, ARebootIsANoticeAndALinkThatBothEndsSawFallIsNot) {
  CheckBench bench;
  save_as_baseline(bench);
  count(bench, "leaf1", 1, Counter::link_downed, 1);
  count(bench, "leaf1", 1, Counter::symbol_errors, 6);
  EXPECT_THAT(bench.check(), ElementsAre(AllOf(StartsWith("rebooted_hosts"), HasSubstr(R"("h10" 1 time)"))));
  count(bench, "h10", 1, Counter::link_downed, 1);
  EXPECT_THAT(bench.check(), ElementsAre(StartsWith("link_went_down")));
}

TEST(SinceBaseline, ABaselineFromTheFutureShowsNoGains) {
  CheckBench bench;
  count(bench, "leaf0", 7, Counter::symbol_errors, 5);
  Snapshot before = take_snapshot(bench.engine, {{Parts::all().counters, true, true}});
  before.time = before.time.value() - 1h;
  count(bench, "leaf0", 7, Counter::symbol_errors, 9);
  save_as_baseline(bench);
  const Verdict verdict = diagnose(before, bench.criteria);
  EXPECT_THAT(verdict.findings, IsEmpty());
  EXPECT_THAT(verdict.unchecked.at(0).message, HasSubstr("the baseline is the later"));
}

TEST(SinceBaseline, EachFabricIsHeldToItsOwnSnapshot) {
  sim::Builder builder(Guid{0x0002c90400000000});
  builder.add_host("far mlx5_0", {builder.add_switch("other"), 1});
  CheckBench other(builder.take());
  CheckBench bench;
  count(bench, "leaf0", 7, Counter::symbol_errors, 5000);
  save_as_baseline(bench, {take_snapshot(other.engine, {other.criteria.parts()})});
  const std::vector now{take_snapshot(bench.engine, {bench.criteria.parts()}),
                        take_snapshot(other.engine, {bench.criteria.parts()})};
  for (const Snapshot& fabric : now) {
    EXPECT_THAT(diagnose(fabric, bench.criteria, {nullptr, now}).findings, IsEmpty());
  }
}

TEST(SinceBaseline, ManagersThatCameWentOrChanged) {
  CheckBench bench;
  bench.fabric.start_sm(bench.port("h10", 1), SmState::standby, 3);
  bench.fabric.start_sm(bench.port("h11", 1), SmState::standby, 2);
  save_as_baseline(bench);
  EXPECT_THAT(bench.check(), IsEmpty());
  std::vector<std::string_view> states;
  for (const ManagerStanding& manager : bench.verdict.managers.value()) states.push_back(state_name(manager));
  EXPECT_THAT(states, ElementsAre("master", "standby", "standby"));

  bench.fabric.stop_sm(bench.port("h10", 1));
  bench.fabric.start_sm(bench.port("h11", 1), SmState::standby, 9);
  bench.fabric.start_sm(bench.port("h20", 1), SmState::standby, 1);
  EXPECT_THAT(bench.check(),
              ElementsAre(StartsWith(R"(new_sm "h20 mlx5_0" port 1)"), StartsWith(R"(missing_sm "h10 mlx5_0")"),
                          HasSubstr("has priority 9, where the baseline has 2")));
}

TEST(SinceBaseline, ARogueMasterIsOneFinding) {
  CheckBench bench;
  save_as_baseline(bench);
  bench.fabric.start_sm(bench.port("h00", 1), SmState::standby);
  bench.fabric.start_sm(bench.port("h21", 1), SmState::master, 15);
  EXPECT_THAT(bench.check(),
              ElementsAre(AllOf(StartsWith(R"(moved_master_sm the fabric: the master SM is on "h21 mlx5_0")"),
                                HasSubstr("the baseline has no manager on"))));
}

TEST(SinceBaseline, TheManagerOfAHungHostIsNotCalledGone) {
  CheckBench bench;
  bench.fabric.start_sm(bench.port("h10", 1), SmState::standby);
  save_as_baseline(bench);
  bench.fabric.silence(bench.node("h10"));
  EXPECT_THAT(bench.check(), ElementsAre(StartsWith("silent_node")));
  EXPECT_THAT(bench.gaps(), testing::Contains(HasSubstr("still runs")));
}

TEST(SinceBaseline, PortsWhosePKeysChangedAlikeAreOneFinding) {
  CheckBench bench;
  save_as_baseline(bench);
  Snapshot now = take_snapshot(bench.engine, {bench.criteria.parts()});
  auto& tables = now.partitions.value().tables;
  tables[0].pkeys = {0, 0xffff};
  tables[1].pkeys = tables[2].pkeys = {0x7fff, 0x8001};
  const Verdict verdict = diagnose(now, bench.criteria);
  ASSERT_EQ(verdict.findings.size(), 1);
  EXPECT_EQ(verdict.findings[0].problem,
            "P_Keys changed since the baseline: lost 0xffff (full); gained 0x7fff (limited), 0x8001 (full)");
  now.partitions.reset();
  EXPECT_EQ(diagnose(now, bench.criteria).unchecked.at(0).topic, Topic::partitions);
}

}  // namespace
}  // namespace ibx::check
