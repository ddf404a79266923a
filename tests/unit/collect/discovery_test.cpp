#include "discovery_truth.h"
#include "support/random_fabric.h"

namespace ibx {
namespace {

using namespace std::chrono_literals;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

void expect_found_whole(Graph graph, const sim::SubnetOptions& options = {}) {
  SimBench bench(std::move(graph), options);
  expect_whole(discover(bench.engine), bench.fabric.graph());
  EXPECT_EQ(bench.fabric.tally().sets, 0);
}

TEST(Discovery, FindsAFatTree) { expect_found_whole(sim::fat_tree(4)); }
TEST(Discovery, NeedsNoSubnetManager) { expect_found_whole(sim::fat_tree(4), {.managed = false}); }
TEST(Discovery, FindsARing) { expect_found_whole(switch_torus(1, 9)); }
TEST(Discovery, FindsATorus) { expect_found_whole(switch_torus(4, 5)); }
TEST(Discovery, ReachesTheSixtyThirdHop) { expect_found_whole(switch_chain(63)); }

TEST(Discovery, FindsTwoAdaptersBackToBack) {
  sim::Builder builder;
  builder.add_host("b", {builder.add_adapter("a"), 1});
  expect_found_whole(builder.take());
}

TEST(Discovery, FindsAnAdapterCabledToItself) {
  sim::Builder builder;
  const NodeIndex only = builder.add_adapter("a", 2);
  builder.connect({only, 1}, {only, 2});
  expect_found_whole(builder.take());
}

TEST(Discovery, ReportsTheHopLimit) {
  SimBench bench(switch_chain(70));
  const Topology found = discover(bench.engine);
  EXPECT_EQ(found.graph.size(), 64);
  EXPECT_THAT(messages_of(found), ElementsAre(AllOf(HasSubstr("behind \"s62\" port 2"), HasSubstr("63 hops"))));
}

TEST(Discovery, TakesTheShortWayRoundALongRingThoughItIsTheSlowOne) {
  SimBench bench(switch_torus(1, 100));
  bench.fabric.faults(bench.node("s1")).delay = 300ms;
  expect_whole(discover(bench.engine), bench.fabric.graph());
}

TEST(Discovery, ProbesMostLinksFromOneEndOnly) {
  SimBench bench(sim::fat_tree(8));
  const Topology found = discover(bench.engine);
  constexpr unsigned hosts = 128, switches = 80, switch_links = 256;
  constexpr unsigned least = 1 + hosts * 3 + switches * (2 + 9) + switch_links;
  EXPECT_EQ(found.mads_sent, bench.fabric.tally().smps);
  EXPECT_LT(found.mads_sent, least + switch_links / 3);
}

TEST(Discovery, NamesASilentHostByThePortThatLeadsToIt) {
  SimBench bench;
  bench.fabric.silence(bench.node("node00001"));
  const Topology found = discover(bench.engine);
  EXPECT_EQ(found.graph.size(), bench.fabric.graph().size() - 1);
  EXPECT_THAT(messages_of(found), ElementsAre("the node behind \"leaf0-0\" port 2 (route 0,1,2): NodeInfo: no answer"));
}

TEST(Discovery, ManySilentHostsCostOneWait) {
  SimBench bench(sim::fat_tree(8));
  for (NodeIndex host = 1; host <= 60; ++host) bench.fabric.silence(host);
  const Topology found = discover(bench.engine);
  EXPECT_EQ(found.failures.size(), 60);
  EXPECT_LT(found.elapsed, 2s);
}

TEST(Discovery, HearsANodeThatTakes900Milliseconds) {
  SimBench bench;
  bench.fabric.faults(bench.node("leaf1-0")).delay = 900ms;
  expect_whole(discover(bench.engine), bench.fabric.graph());
}

TEST(Discovery, ReportsASwitchThatKeepsItsPortsToItselfOnce) {
  SimBench bench;
  bench.fabric.silence(bench.node("core0-0"), {.attribute = PortInfo::id});
  EXPECT_THAT(messages_of(discover(bench.engine)),
              ElementsAre(AllOf(HasSubstr("\"core0-0\" behind"), HasSubstr("the same for 4 more ports"))));
}

TEST(Discovery, SaysSoWhenTheLocalNodeIsSilent) {
  SimBench bench;
  bench.fabric.silence(bench.fabric.graph().origin().node);
  const Topology found = discover(bench.engine);
  EXPECT_EQ(found.graph.size(), 0);
  EXPECT_THAT(messages_of(found), ElementsAre(HasSubstr("the local node")));
}

TEST(Discovery, StopsWhenTheDeviceVanishes) {
  SimBench bench;
  bench.loop.after(55us, [&] { bench.fabric.remove_device(bench.fabric.graph().origin().node); });
  const Topology found = discover(bench.engine);
  ASSERT_EQ(found.failures.size(), 1);
  EXPECT_EQ(found.failures[0].kind, Failure::Kind::local_port);
  EXPECT_LT(found.elapsed, 1ms);
}

TEST(Discovery, DoesNotOverflowSlowSwitches) {
  SimBench bench(sim::fat_tree(8));
  bench.fabric.faults().service_time = 200us;
  expect_whole(discover(bench.engine), bench.fabric.graph());
  EXPECT_EQ(bench.fabric.tally().overflowed, 0);
}

TEST(Discovery, SlowsDownForAFirstSwitchThatForwardsInFirmware) {
  SimBench bench(sim::fat_tree(10));
  bench.fabric.faults(bench.node("leaf0-0")).forwarding_time = 200us;
  const Topology found = discover(bench.engine);
  expect_whole(found, bench.fabric.graph());
  EXPECT_LT(bench.fabric.tally().overflowed, found.mads_sent / 5);
}

TEST(Discovery, KeepsNoMKey) {
  SimBench bench(sim::fat_tree(2), {}, {.m_key = 0x5ec2e7});
  bench.fabric.set_m_key(bench.port("leaf0-0", 0), 0x5ec2e7, 2);
  const Topology found = discover(bench.engine);
  expect_whole(found, bench.fabric.graph());
  for (const Node& node : found.graph.nodes()) EXPECT_EQ(node.addressing_info(1).get(PortInfo::m_key), 0);
}

TEST(Discovery, ReportsTwoAdaptersWithOneGuid) {
  sim::Builder builder;
  const NodeIndex hub = builder.add_switch("hub");
  builder.add_host("origin", {hub, 1});
  builder.connect({hub, 2}, {builder.add_adapter("first", 1, Guid{0x77}), 1});
  builder.connect({hub, 3}, {builder.add_adapter("second", 1, Guid{0x77}), 1});
  SimBench bench(builder.take());
  EXPECT_THAT(messages_of(discover(bench.engine)),
              ElementsAre(AllOf(HasSubstr("duplicate GUID"), HasSubstr("\"first\""), HasSubstr("\"second\""))));
}

// The twin is entered by a port that is up on the original too, so that nothing but the audit can tell them apart.
TEST(Discovery, ReportsTwoSwitchesWithOneGuid) {
  sim::Builder builder;
  const NodeIndex hub = builder.add_switch("hub");
  const NodeIndex first = builder.add_switch("first", 8, Guid{0x77});
  const NodeIndex twin = builder.add_switch("twin", 8, Guid{0x77});
  builder.add_host("origin", {hub, 1});
  builder.connect({hub, 2}, {first, 1});
  builder.connect({hub, 3}, {twin, 2});
  const Guid hidden = builder.graph().node(builder.add_host("hidden", {first, 2})).guid();
  SimBench bench(builder.take());
  const Topology found = discover(bench.engine);
  EXPECT_THAT(messages_of(found), ElementsAre(AllOf(HasSubstr("duplicate GUID"), HasSubstr("\"twin\""))));
  EXPECT_TRUE(found.graph.find(hidden));
}

TEST(Discovery, TriesASwitchByAnotherLinkWhenTheFirstGoes) {
  SimBench bench;
  const Guid far = bench.fabric.graph().node(bench.node("agg0-0")).guid();
  const auto pull_when_seen = [&, seen = 0](const DiscoveryProgress&) mutable {
    if (++seen == 12) bench.fabric.unlink(bench.port("leaf0-0", 3));
  };
  const Topology found = discover(bench.engine, {.on_progress = pull_when_seen});
  EXPECT_EQ(cables_of(found.graph), cables_of(bench.fabric.graph()));
  EXPECT_THAT(messages_of(found), ElementsAre("the link from \"leaf0-0\" port 3 to \"agg0-0\" port 1 (route 0,1,3): "
                                              "went down during discovery"));
  EXPECT_EQ(found.graph.node(found.graph.find(far).value()).route.hops(), 4);
  EXPECT_LT(found.elapsed, 2s);
}

TEST(Discovery, AHostThatIsMovedInMidWalkIsNoDuplicate) {
  sim::Builder builder;
  const NodeIndex near = builder.add_switch("near");
  const NodeIndex far = builder.add_switch("far");
  builder.add_host("origin", {near, 1});
  builder.connect({near, 2}, {far, 1});
  const NodeIndex host = builder.add_host("host", {near, 3});
  SimBench bench(builder.take());
  bench.fabric.faults(far).delay = 5ms;
  bench.loop.after(3ms, [&] {
    bench.fabric.unlink({host, 1});
    bench.fabric.link({host, 1}, {far, 2});
  });
  const Topology found = discover(bench.engine);
  EXPECT_EQ(cables_of(found.graph), cables_of(bench.fabric.graph()));
  EXPECT_THAT(messages_of(found), ElementsAre(HasSubstr("the link from \"near\" port 3")));
}

TEST(Discovery, ReadsAHostsNameByItsOtherPortWhenTheFirstGoes) {
  sim::Builder builder;
  const NodeIndex hub = builder.add_switch("hub");
  builder.add_host("origin", {hub, 1});
  const NodeIndex host = builder.add_adapter("host", 2);
  builder.connect({hub, 2}, {host, 1});
  builder.connect({hub, 3}, {host, 2});
  SimBench bench(builder.take());
  const auto pull_when_seen = [&](const DiscoveryProgress& progress) {
    if (progress.nodes == 3) bench.fabric.unlink({host, 1});
  };
  bench.fabric.faults().tamper = [&](const sim::Delivery& request, sim::Message&) {
    return request.at.port != 1 || request.mad.get(Mad::attribute) != NodeDescription::id || request.at.node != host;
  };
  const Topology found = discover(bench.engine, {.on_progress = pull_when_seen});
  EXPECT_EQ(name_in_test(found.graph.node(2)), "host");
  EXPECT_THAT(messages_of(found), ElementsAre(HasSubstr("the link from \"hub\" port 2")));
}

TEST(Discovery, GuessesNoSpeedForASwitchWhosePort0IsUnread) {
  SimBench bench;
  bench.fabric.faults().tamper = [core = bench.node("core0-0")](const sim::Delivery& request, sim::Message&) {
    return request.at.node != core || request.mad.get(Mad::attribute) != PortInfo::id ||
           request.mad.get(Mad::modifier) != 0;
  };
  const Topology found = discover(bench.engine);
  const Node& real = bench.fabric.graph().node(bench.node("core0-0"));
  const NodeIndex core = found.graph.find(real.guid()).value();
  EXPECT_EQ(to_string(found.graph.node(core).rate(1)), "4x???");
  EXPECT_EQ(found.graph.rate({core, 1}), real.rate(1));
}

TEST(Discovery, GuessesNoSpeedWhereFdr10GoesUnanswered) {
  sim::Builder builder;
  const NodeIndex a = builder.add_adapter("a");
  const NodeIndex b = builder.add_adapter("b");
  builder.connect({a, 1}, {b, 1}, {4, Speed::fdr10});
  SimBench bench(builder.take());
  bench.fabric.silence(b, {.attribute = MlnxExtendedPortInfo::id});
  EXPECT_EQ(to_string(discover(bench.engine).graph.rate({1, 1})), "4xFDR10");
  bench.fabric.silence(a, {.attribute = MlnxExtendedPortInfo::id});
  EXPECT_EQ(to_string(discover(bench.engine).graph.rate({1, 1})), "4x???");
}

TEST(Discovery, WorksOnSeveralFabricsAtOnce) {
  SimBench bench;
  sim::Fabric other(bench.loop, switch_torus(1, 3));
  const auto transport = other.attach(other.graph().origin());
  Engine engine(bench.loop, *transport);
  bench.fabric.silence(bench.node("node00001"));
  other.silence(other.find("h2").value());
  std::vector<Topology> found(2);
  const auto first = start_discovering(bench.engine, {}, [&](Topology each) { found[0] = std::move(each); });
  const auto second = start_discovering(engine, {}, [&](Topology each) { found[1] = std::move(each); });
  bench.loop.run_until([&] { return found[0].graph.size() != 0 && found[1].graph.size() != 0; });
  EXPECT_EQ(found[0].graph.size(), 35);
  EXPECT_EQ(found[1].graph.size(), 5);
  EXPECT_LT(bench.loop.elapsed(), 2s);
}

}  // namespace
}  // namespace ibx
