#include "config/key_files.h"
#include "mad/smp.h"
#include "report/failures.h"
#include "sim/subnet_administrator.h"
#include "sim/xdr.h"
#include "support/locked_bench.h"
#include "wire/sa_records.h"

namespace ibx::check {
namespace {

using testing::SizeIs;

Parts parts_with_hardware() {
  Parts parts = Parts::all();
  parts.hardware = HardwareParts::all();
  return parts;
}

TEST(Keys, EveryPartIsReadWithoutAViolation) {
  for (const Graph& graph : {small_fabric().take(), sim::fat_tree(6), sim::xdr_graph()}) {
    LockedBench bench(graph);
    const Snapshot open = take_snapshot(bench.keyed, {parts_with_hardware()});
    bench.lock();
    const Snapshot locked = take_snapshot(bench.keyed, {parts_with_hardware()});
    EXPECT_EQ(describe_failures(locked, {}), describe_failures(open, {}));
    EXPECT_EQ(locked.graph().links().size(), graph.links().size());
    EXPECT_EQ(locked.topology.mads_sent, open.topology.mads_sent);
    EXPECT_EQ(locked.hardware->ports.size(), open.hardware->ports.size());
    EXPECT_EQ(bench.violations(), 0);
  }
}

TEST(Keys, APortWithNoKnownKeyIsNeitherAskedNorAccused) {
  for (const std::string file : {"guid2mkey", "neighbors"}) {
    for (const std::string_view node : {"h12", "leaf2", "spine0"}) {
      LockedBench bench;
      bench.lock();
      bench.forget(file, node);
      EXPECT_THAT(bench.judge(), IsEmpty()) << file << " " << node;
      EXPECT_THAT(bench.gaps(), ElementsAre(HasSubstr(file)));
      EXPECT_EQ(bench.violations(), 0);
    }
  }
}

TEST(Keys, AMasterWithNoKnownKeyIsNotCalledAbsent) {
  LockedBench bench;
  bench.fabric.stop_sm(bench.port("h00", 1));
  bench.fabric.start_sm(bench.port("h23", 1));
  bench.lock();
  bench.forget("guid2mkey", "h23");
  EXPECT_THAT(bench.judge(), IsEmpty());
  EXPECT_THAT(bench.gaps(), SizeIs(2));
  EXPECT_EQ(bench.violations(), 0);
}

TEST(Keys, AVendorKeyThatIsUnknownIsNotGuessed) {
  LockedBench bench;
  bench.lock();
  bench.forget("guid2vskey", "h12");
  const Snapshot snapshot = take_snapshot(bench.keyed, {parts_with_hardware()});
  ASSERT_THAT(snapshot.failures(), SizeIs(1));
  EXPECT_EQ(snapshot.failures()[0]->kind, Failure::Kind::no_key);
  EXPECT_EQ(bench.violations(), 0);
}

TEST(Keys, CablesThatMovedSinceTheLastSweepAreNotCrossed) {
  LockedBench bench;
  bench.lock();
  for (const PortRef port : {bench.port("leaf1", 1), bench.port("leaf1", 2)}) {
    bench.fabric.unlink(port);
    bench.fabric.hold_in_init(port);
  }
  bench.fabric.link(bench.port("leaf1", 1), bench.port("h11", 1));
  bench.fabric.link(bench.port("leaf1", 2), bench.port("h10", 1));
  bench.loop.run_for(std::chrono::seconds(1));
  EXPECT_THAT(bench.judge(), ElementsAre(StartsWith("inactive_link: \"leaf1\" port 1"),
                                         StartsWith("inactive_link: \"leaf1\" port 2")));
  EXPECT_EQ(bench.violations(), 0);
}

TEST(Keys, LidsThatTheFileHasWrongAreCorrectedByAnswers) {
  LockedBench bench;
  bench.lock();
  const Lid first = bench.lid("h10"), second = bench.lid("h11");
  bench.fabric.set_lid(bench.port("h10", 1), second);
  bench.fabric.set_lid(bench.port("h11", 1), first);
  ASSERT_TRUE(SaClient(bench.keyed).fetch(SaQuery<NodeRecord>().where(NodeRecord::lid, second)));
  EXPECT_TRUE(read_attribute<NodeInfo>(bench.keyed, SmpAddress::by_lid(second)));
  discover(bench.keyed);
  EXPECT_TRUE(read_attribute<NodeInfo>(bench.keyed, SmpAddress::by_lid(first)));
  EXPECT_EQ(read_attribute<NodeInfo>(bench.keyed, SmpAddress::by_lid(Lid{999})).error().kind, MadFailure::Kind::no_key);
  EXPECT_EQ(bench.violations(), 0);
}

TEST(Keys, RenewedKeysAreUsedAndABrokenFileStopsAll) {
  LockedBench bench;
  bench.lock();
  EXPECT_THAT(discover(bench.keyed).failures, IsEmpty());
  bench.lock(2, 0xabc000);
  EXPECT_THAT(discover(bench.keyed).failures, IsEmpty());
  bench.lock(2, 0xdef000);
  bench.loop.run_for(std::chrono::seconds(2));
  EXPECT_TRUE(read_attribute<NodeInfo>(bench.keyed, SmpAddress::by_lid(bench.lid("h23"))));
  bench.write("guid2mkey", "0x1 0xsecret\n");
  const Topology none = discover(bench.keyed);
  EXPECT_EQ(none.mads_sent, 0);
  EXPECT_THAT(none.failures.at(0).reason, AllOf(HasSubstr("guid2mkey:1"), Not(HasSubstr("secret"))));
  EXPECT_EQ(bench.violations(), 0);
}

TEST(Keys, WithNoKeysOnlyOnePortIsTried) {
  LockedBench bench;
  bench.lock();
  const PortRef local = bench.port("h00", 1);
  EXPECT_THAT(bench.check(), IsEmpty());
  EXPECT_THAT(bench.gaps(), ElementsAre(HasSubstr("--keys")));
  EXPECT_EQ(bench.violations(), bench.fabric.info(local).get(PortInfo::m_key_violations));

  // A local port that answers still shows the level.
  const uint64_t before = bench.violations();
  bench.fabric.set_m_key(local, 0, 2);
  EXPECT_THAT(bench.check(), IsEmpty());
  EXPECT_THAT(bench.gaps(), testing::Contains(HasSubstr("--keys")));
  EXPECT_EQ(bench.violations(), before + 1);
}

TEST(Keys, TheFolderOfAnOpenOrOfAnotherFabricIsPassedOver) {
  LockedBench bench;
  const std::string local = to_string(bench.keyed.port().gid.guid);
  for (const std::string& lines : {local + " 0x0\n", std::string("0x77 0x1234\n")}) {
    bench.write("guid2mkey", lines);
    EXPECT_THAT(discover(bench.keyed).failures, IsEmpty());
  }
}

TEST(KeyFiles, ALineThatTheFarEndContradictsIsDropped) {
  const KeyFiles files =
      KeyFiles::parse({.neighbors = "0x1:3 0x2:1\r\n\r\n0x1:10 0x2:1\r\n0x2:1 0x1:10 # now"}).value();
  EXPECT_FALSE(files.neighbors.contains({Guid{1}, 3}));
  EXPECT_EQ(files.neighbors.at({Guid{1}, 10}), (KeyFiles::CabledPort{Guid{2}, 1}));
  EXPECT_FALSE(KeyFiles::parse({.neighbors = "0x1:3 0x2"}));
  EXPECT_FALSE(KeyFiles::parse({.guid2lid = "0x1 0x5 0x4"}));
}

TEST(LimitedMember, SaysOnceWhomItCannotReadAndWaitsForNobody) {
  LockedBench bench;
  for (const PortRef end : bench.fabric.graph().end_ports()) {
    if (end.port != 0) bench.put(bench.fabric.graph().node(end.node).description.text(), {0x7fff});
  }
  bench.put("h23", {0xffff});
  EXPECT_THAT(bench.judge(), IsEmpty());
  EXPECT_THAT(bench.gaps(), ElementsAre(HasSubstr("limited member")));
  EXPECT_THAT(bench.snapshot.counters->failures, SizeIs(10));
  EXPECT_THAT(describe_failures(take_snapshot(bench.keyed, {parts_with_hardware()}), {}), SizeIs(2));
  EXPECT_EQ(bench.keyed.tally().timed_out, 0);
}

TEST(StrictSa, IsToldFromOneThatIsDown) {
  LockedBench bench;
  const auto why = [&](uint64_t key) {
    return SaClient(bench.engine, {key}).fetch_table(SaQuery<NodeRecord>()).error().message;
  };
  bench.fabric.agent<sim::SubnetAdministrator>()->set_enhanced_trust(true);
  EXPECT_THAT(why(0), AllOf(HasSubstr("SA is up"), HasSubstr("trusted")));
  EXPECT_THAT(why(0xbad), AllOf(HasSubstr("SA is up"), HasSubstr("SM_Key may be wrong")));
  bench.fabric.install(MadClass::sa, nullptr);
  EXPECT_THAT(why(0), AllOf(HasSubstr("may have stopped"), Not(HasSubstr("trusted"))));
}

}  // namespace
}  // namespace ibx::check
