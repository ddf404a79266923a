#include "check/check_bench.h"
#include "sim/demo.h"

namespace ibx::check {
namespace {

using namespace std::chrono_literals;

TEST(Check, FindsNothingInAHealthyFabricAndChangesNothing) {
  CheckBench bench;
  EXPECT_THAT(bench.check(1s), IsEmpty());
  EXPECT_THAT(bench.gaps(), IsEmpty());
  EXPECT_EQ(std::tuple(bench.verdict.nodes, bench.verdict.links, bench.verdict.ports_read), std::tuple(17, 18, 36));
  EXPECT_EQ(bench.verdict.master_sm.value().name, "h00 mlx5_0");
  EXPECT_EQ(bench.fabric.tally().sets, 0);
}

TEST(Check, FindsEachFaultOfTheDemonstrationWorstFirst) {
  VirtualLoop loop;
  const auto fabric = sim::demo_fabric(loop);
  const auto transport = fabric->attach(fabric->graph().origin());
  Engine engine(loop, *transport);
  const Snapshot snapshot = take_snapshot(engine, {Criteria().parts()});
  std::vector<Kind> kinds;
  for (const Finding& finding : diagnose(snapshot, {}).findings) kinds.push_back(finding.kind);
  EXPECT_THAT(kinds, ElementsAre(Kind::silent_node, Kind::inactive_link, Kind::narrow_link, Kind::slow_link,
                                 Kind::error_counters));
}

TEST(Check, JudgesNothingWhenTheLocalPortFails) {
  CheckBench silent;
  silent.fabric.silence(silent.node("h00"));
  EXPECT_THAT(silent.check(), IsEmpty());
  EXPECT_THAT(silent.gaps(), ElementsAre(HasSubstr("no answer")));

  CheckBench removed;
  removed.take_baseline();
  removed.loop.after(45us, [&] { removed.fabric.remove_device(removed.node("h00")); });
  EXPECT_THAT(removed.check(), IsEmpty());
  EXPECT_THAT(removed.gaps(), ElementsAre(HasSubstr("the local port failed")));
}

TEST(Silence, EachSilentHostIsOneFinding) {
  CheckBench bench;
  bench.fabric.install(MadClass::sa, nullptr);
  for (const char* host : {"h11", "h21"}) bench.fabric.silence(bench.node(host));
  bench.fabric.hold_in_init(bench.port("leaf1", 2));
  EXPECT_THAT(bench.check(), ElementsAre(StartsWith(R"(silent_node "leaf1" port 2 <-> an unknown node)"),
                                         StartsWith(R"(silent_node "leaf2" port 2 <-> an unknown node)")));
}

TEST(Silence, ASilentSwitchIsOneFindingHoweverManyPortsLeadToIt) {
  for (const char* name : {"spine1", "leaf2"}) {
    CheckBench bench;
    bench.fabric.silence(bench.node(name));
    EXPECT_THAT(bench.check(), ElementsAre(StartsWith(fmt::format("silent_node \"{}\": it does not answer", name))));
    bench.fabric.install(MadClass::sa, nullptr);
    EXPECT_THAT(bench.check(), ElementsAre(AllOf(StartsWith("silent_node"), HasSubstr("a switch")))) << name;
  }
}

TEST(Silence, ANodeThatAnswersInPartIsOneFinding) {
  CheckBench bench;
  bench.fabric.silence(bench.node("leaf2"), {.attribute = PortInfo::id});
  bench.take_baseline();
  EXPECT_THAT(bench.check(),
              testing::Contains(AllOf(StartsWith("silent_node"), HasSubstr(R"("leaf2": it answers only in part)"))));
  EXPECT_EQ(bench.verdict.findings.size(), 1);
}

TEST(Silence, ARefusalIsNotSilence) {
  CheckBench bench;
  bench.fabric.faults(bench.node("h12")).busy_next = 1000;
  EXPECT_THAT(bench.check(), ElementsAre(StartsWith(R"(bad_answer "leaf1" port 3)")));
}

TEST(Silence, CountersThatCannotBeReadAreSaidToBeUnchecked) {
  CheckBench bench;
  bench.fabric.silence(bench.node("h12"), {.mad_class = MadClass::performance});
  EXPECT_THAT(bench.check(), IsEmpty());
  EXPECT_THAT(bench.gaps(), ElementsAre(R"(the counters of "h12 mlx5_0" port 1: no answer)"));
}

TEST(Subnet, NoManagerIsOneFindingForAllThatFollowsFromIt) {
  CheckBench bench(small_fabric().take(), {.managed = false});
  EXPECT_THAT(bench.check(),
              ElementsAre(AllOf(StartsWith("no_master_sm"), HasSubstr("18 links not Active, 17 ports without"))));
  EXPECT_THAT(bench.gaps(), ElementsAre(StartsWith("any counters")));
}

TEST(Subnet, AManagerThatStoppedIsNamed) {
  CheckBench bench;
  bench.fabric.stop_sm(bench.port("h00", 1));
  EXPECT_THAT(bench.check(), ElementsAre(HasSubstr(R"(the last master was on "h00 mlx5_0" port 1)")));
  bench.fabric.start_sm(bench.port("leaf2", 0), SmState::standby, 3);
  EXPECT_THAT(bench.check(), ElementsAre(HasSubstr(R"("leaf2" is standing by, with priority 3)")));
}

TEST(Subnet, AStandbyIsFineButASecondMasterIsNot) {
  CheckBench bench;
  bench.fabric.start_sm(bench.port("h21", 1), SmState::standby);
  EXPECT_THAT(bench.check(), IsEmpty());
  bench.fabric.silence(bench.node("h21"), {.attribute = SmInfo::id});
  EXPECT_THAT(bench.check(), ElementsAre(StartsWith(R"(silent_sm "h21 mlx5_0")")));
  bench.fabric.start_sm(bench.port("h22", 1), SmState::master);
  EXPECT_THAT(bench.check().at(0), AllOf(StartsWith("several_master_sms"), HasSubstr("h00"), HasSubstr("h22")));
}

TEST(Subnet, AMasterThatDiscoveryMissedIsAskedByLid) {
  CheckBench bench;
  bench.fabric.stop_sm(bench.port("h00", 1));
  bench.fabric.start_sm(bench.port("h21", 1));
  bench.fabric.silence(bench.node("h21"), {.attribute = NodeInfo::id});
  EXPECT_THAT(bench.check(), ElementsAre(StartsWith("silent_node")));
}

TEST(Subnet, FindsLidsThatRepeatOrOverlapOrAreMissing) {
  CheckBench bench;
  bench.fabric.set_lid(bench.port("h10", 1), bench.lid("leaf2"));
  bench.fabric.edit_info(bench.port("h11", 1)).set(PortInfo::lmc, 2);
  bench.fabric.set_lid(bench.port("h11", 1), Lid{100});
  bench.fabric.set_lid(bench.port("h12", 1), Lid{103});
  bench.fabric.set_lid(bench.port("h13", 1), Lid{104});
  bench.fabric.set_lid(bench.port("h20", 1), Lid{});
  EXPECT_THAT(bench.check(),
              testing::UnorderedElementsAre(
                  AllOf(StartsWith("duplicate_lid"), HasSubstr("h10"), HasSubstr("leaf2")),
                  AllOf(StartsWith("duplicate_lid LID 103: 2 ports"), HasSubstr("h11"), HasSubstr("h12")),
                  StartsWith(R"(missing_lid "leaf2" port 1 <-> "h20 mlx5_0" port 1)")));
}

TEST(Subnet, ALinkInInitExplainsItsMissingLid) {
  CheckBench bench;
  bench.fabric.hold_in_init(bench.port("h20", 1));
  bench.fabric.set_lid(bench.port("h20", 1), Lid{});
  EXPECT_THAT(bench.check(),
              ElementsAre(StartsWith(R"(inactive_link "leaf2" port 1 <-> "h20 mlx5_0" port 1: up but in Init)")));
}

TEST(Subnet, FindsGuidsThatRepeat) {
  sim::Builder builder = small_fabric();
  const NodeIndex leaf0 = 2;
  builder.connect({builder.add_adapter("clone", 1, builder.graph().node(leaf0 + 2).guid()), 1}, {leaf0, 5});
  const NodeIndex odd = builder.add_host("odd", {leaf0, 6});
  builder.graph().port({odd, 1}).guid = builder.graph().port({leaf0 + 3, 1}).guid;
  CheckBench bench(builder.take());
  EXPECT_THAT(bench.check(), testing::UnorderedElementsAre(
                                 AllOf(StartsWith("duplicate_guid GUID"), HasSubstr("port 2"), HasSubstr("port 5"),
                                       HasSubstr("clone")),
                                 AllOf(StartsWith("duplicate_guid port GUID"), HasSubstr("h02"), HasSubstr("odd"))));
}

TEST(Rates, ALinkIsHeldToItsLike) {
  CheckBench bench;
  bench.degrade(bench.port("leaf1", 1), "4xQDR");
  bench.degrade(bench.port("leaf2", 7), "1xEDR");
  EXPECT_THAT(
      bench.check(),
      ElementsAre(
          R"(narrow_link "leaf2" port 7 <-> "spine0" port 3: at 1xEDR, where 5 links like it run at 4xEDR)",
          R"(slow_link "leaf1" port 1 <-> "h10 mlx5_0" port 1: at 4xQDR, where 11 links like it run at 4xEDR)"));
}

TEST(Rates, AFabricThatRunsEvenlyBelowItsBestIsOneFindingOnlyIfMoreIsExpected) {
  CheckBench bench;
  for (const Link& link : bench.fabric.graph().links()) bench.degrade(link.a, "4xFDR");
  EXPECT_THAT(bench.check(), IsEmpty());
  bench.criteria.expected_rate = LinkRate{4, Speed::fdr};
  EXPECT_THAT(bench.check(), IsEmpty());
  bench.criteria.expected_rate = LinkRate{4, Speed::edr};
  EXPECT_THAT(
      bench.check(),
      ElementsAre(StartsWith("slow_link the fabric: all 18 of the links are at 4xFDR, where --expect asks for 4xEDR")));
  EXPECT_EQ(bench.verdict.findings.at(0).ends().size(), 36);
  bench.degrade(bench.port("leaf1", 1), "1xFDR");
  EXPECT_THAT(bench.check(),
              ElementsAre(StartsWith("narrow_link"), StartsWith("slow_link the fabric: 17 of the 18 links")));
}

TEST(Rates, HostsMayBeSlowerThanTrunksAndOldAdaptersSlowerThanNew) {
  sim::Builder builder = small_fabric();
  builder.graph().node(builder.add_host("old", {2, 5}, {4, Speed::qdr})).info.set(NodeInfo::device_id, 0x673c);
  CheckBench bench(builder.take());
  for (const Link& link : bench.fabric.graph().links()) {
    if (link.a.node >= 2 && link.b.node != bench.node("old")) bench.degrade(link.a, "4xFDR");
  }
  EXPECT_THAT(bench.check(), IsEmpty());
  bench.degrade(bench.port("old", 1), "1xQDR");
  EXPECT_THAT(bench.check(), ElementsAre(AllOf(StartsWith("narrow_link"), HasSubstr("old"))));
}

TEST(Rates, SeveralAdaptersThatCanDoNoBetterAreNoFindingButSeveralSlowCablesAre) {
  CheckBench bench;
  const auto limit = [&](PortRef port) { bench.fabric.edit_info(port).set(PortInfo::extended_speed_supported, 1); };
  std::vector<size_t> counts;
  for (const char* host : {"h01", "h11", "h21"}) {
    bench.degrade(bench.port(host, 1), "4xFDR");
    limit(bench.port(host, 1));
    counts.push_back(bench.check().size());
  }
  EXPECT_THAT(counts, ElementsAre(1, 2, 0));
  for (const char* leaf : {"leaf0", "leaf1", "leaf2"}) limit(bench.port(leaf, 2));
  EXPECT_EQ(bench.check().size(), 3);
}

TEST(Rates, ASwitchWhoseLinksAreAllSlowIsOneFinding) {
  CheckBench bench;
  for (const PortNumber port : {1, 2, 3, 4, 7, 8}) bench.degrade(bench.port("leaf1", port), "4xQDR");
  EXPECT_THAT(bench.check(), ElementsAre(StartsWith(R"(slow_link "leaf1": all 6 of its links are at 4xQDR)")));
}

TEST(Counters, CongestionAndRebootsAreNoFinding) {
  CheckBench bench;
  const PortRef port = bench.port("leaf1", 1);
  for (const Counter counter :
       {Counter::xmit_wait, Counter::xmit_discards, Counter::rcv_switch_relay_errors, Counter::vl15_dropped}) {
    bench.counters().set(port, counter, 60'000);
    if (counter != Counter::xmit_discards) bench.counters().set_rate(port, counter, 100);
  }
  bench.counters().set(port, Counter::link_downed, 15);
  bench.counters().set(port, Counter::symbol_errors, 40);
  EXPECT_THAT(bench.check(1s), IsEmpty());
  bench.criteria.thresholds = Thresholds::parse("PortXmitWait=1000", "f").value();
  EXPECT_THAT(bench.check(), ElementsAre(AllOf(StartsWith("error_counters"), HasSubstr("PortXmitWait"))));
}

TEST(Counters, BothEndsAndEverySymptomOfACableAreOneFinding) {
  CheckBench bench;
  bench.counters().set(bench.port("leaf1", 7), Counter::symbol_errors, 10);
  EXPECT_THAT(bench.check(), IsEmpty());
  bench.counters().set(bench.port("leaf1", 7), Counter::symbol_errors, 11);
  bench.counters().set(bench.port("spine0", 2), Counter::rcv_errors, 500);
  bench.degrade(bench.port("leaf1", 7), "1xEDR");
  EXPECT_THAT(bench.check(), ElementsAre(AllOf(StartsWith("narrow_link"),
                                               HasSubstr(R"(SymbolErrorCounter 11 (threshold 10) at "leaf1" port 7)"),
                                               HasSubstr(R"(PortRcvErrors 500 (threshold 10) at "spine0" port 2)"))));
  EXPECT_THAT(bench.verdict.findings.at(0).also, ElementsAre(Kind::error_counters));
}

TEST(Counters, AnIntervalTellsRisingErrorsFromOldOnes) {
  CheckBench bench;
  bench.counters().set(bench.port("leaf1", 1), Counter::symbol_errors, 5000);
  bench.counters().set_rate(bench.port("leaf2", 1), Counter::rcv_errors, 1);
  EXPECT_THAT(bench.check(3s), ElementsAre(AllOf(StartsWith(R"(rising_errors "leaf2" port 1)"), HasSubstr("(+3)")),
                                           AllOf(StartsWith(R"(error_counters "leaf1" port 1)"), HasSubstr("steady"))));
}

TEST(Counters, ACounterStuckBelowItsThresholdIsUnchecked) {
  CheckBench bench;
  bench.counters().set_capabilities({});
  bench.counters().set(bench.port("leaf1", 1), Counter::symbol_errors, 1'000'000);
  bench.criteria.thresholds = Thresholds::parse("SymbolErrorCounter=100000", "f").value();
  EXPECT_THAT(bench.check(), IsEmpty());
  EXPECT_THAT(bench.gaps(), ElementsAre(HasSubstr("stuck at its largest value, 65535")));
}

TEST(Flaps, ALinkThatWentDownAndCameBackIsFound) {
  CheckBench bench;
  for (const auto when : {1s, 2s}) {
    bench.loop.after(when, [&] { bench.fabric.set_physical_state(bench.port("leaf1", 7), PhysicalState::polling); });
  }
  EXPECT_THAT(bench.check(3s),
              ElementsAre(StartsWith(R"(flapping_link "leaf1" port 7 <-> "spine0" port 2: went down 2 times)")));
}

TEST(Flaps, ALinkThatStayedDownIsFoundOnceAlsoWithABaseline) {
  for (const PortNumber port : {1, 7}) {
    CheckBench bench;
    if (port == 7) bench.take_baseline();
    bench.loop.after(1s, [&] { bench.fabric.unlink(bench.port("leaf1", port)); });
    EXPECT_THAT(bench.check(3s), ElementsAre(AllOf(StartsWith("flapping_link"), HasSubstr("went down"),
                                                   HasSubstr(port == 1 ? "h10" : "spine0"))));
  }
}

TEST(Flaps, ASwitchThatWentAwayIsOneFindingAndASilentHostKeepsItsName) {
  CheckBench bench;
  bench.loop.after(1s, [&] {
    for (const PortNumber port : {1, 2, 3}) bench.fabric.unlink(bench.port("spine1", port));
    bench.fabric.silence(bench.node("h23"));
  });
  EXPECT_THAT(bench.check(3s), ElementsAre(StartsWith(R"(silent_node "leaf2" port 4 <-> "h23 mlx5_0" port 1)"),
                                           StartsWith(R"(flapping_link "spine1": 3 links went down)")));
}

}  // namespace
}  // namespace ibx::check
