#include <gtest/gtest.h>

#include "collect/watch.h"
#include "node/node_watch.h"
#include "support/counter_bench.h"

namespace ibx {
namespace {

using std::chrono::seconds;

struct WatchTest : testing::Test, CounterBench {
  // Gives the number of SMPs that it took.
  uint64_t update_after(Duration pause) {
    loop.run_for(pause);
    const uint64_t before = fabric.tally().smps;
    wait_for<bool>(loop, [&](auto done) { watch.update([done] { done(true); }); });
    return fabric.tally().smps - before;
  }
  [[nodiscard]] PortRef watched(std::string_view name, PortNumber number) const {
    return port_in(watch.snapshot().graph(), name, number);
  }
  [[nodiscard]] const PortReading* reading(std::string_view name, PortNumber number) const {
    return watch.snapshot().counters->find(watched(name, number));
  }
  [[nodiscard]] PortDelta delta(std::string_view name, PortNumber number) const {
    for (const PortDelta& one : watch.deltas()) {
      if (one.port == watched(name, number)) return one;
    }
    throw std::out_of_range(std::string(name));
  }

  static constexpr seconds rediscovery{300};
  Watch watch{
      engine, "sim", {.parts = {standard_counters}, .rediscover_every = rediscovery, .keep_silent_nodes = true}};
};

TEST_F(WatchTest, GivesRatesInBytes) {
  agent().set_traffic(port("node00003", 1), 8e9);
  update_after({});
  EXPECT_TRUE(watch.deltas().empty());
  update_after(seconds(10));
  EXPECT_NEAR(delta("node00003", 1).per_second(Counter::xmit_data).value_or(0), 8e9, 8e5);
  EXPECT_NEAR(delta("leaf0-1", 2).per_second(Counter::rcv_data).value_or(0), 8e9, 8e5);
  EXPECT_EQ(fabric.tally().sets, 0U);
}

TEST_F(WatchTest, CountsFromZeroAfterSomeoneElsesResetWithoutRediscovering) {
  set("leaf1-0", 2, Counter::xmit_data, 5000);
  update_after({});
  set("leaf1-0", 2, Counter::xmit_data, 30);
  EXPECT_EQ(update_after(seconds(60)), 1U);
  EXPECT_EQ(delta("leaf1-0", 2).gained[Counter::xmit_data], 120U);
  EXPECT_EQ(delta("leaf1-0", 2).reset, CounterSet{Counter::xmit_data});
  EXPECT_EQ(update_after(seconds(60)), 0U);
}

TEST_F(WatchTest, SweepsAgainIfALinkWentAndTheRoutesStillCrossedIt) {
  const PortRef uplink = port("leaf0-0", 3);
  std::optional<TimePoint> first_counter_reply;
  fabric.faults().tamper = [&](const sim::Delivery& request, sim::Message&) {
    const bool tells_of_uplink = request.at.node == uplink.node && request.mad.get(Mad::attribute) == PortInfo::id &&
                                 request.mad.get(Mad::modifier) == uplink.port;
    if (tells_of_uplink && fabric.link_peer(uplink)) fabric.unlink(uplink);
    if (request.mad.get(Mad::mad_class) != MadClass::performance) return true;
    if (!first_counter_reply) first_counter_reply = loop.now();
    return request.at.node != node("node00007") || loop.now() > *first_counter_reply + seconds(1);
  };
  update_after({});
  ASSERT_EQ(watch.snapshot().topology.failures.size(), 1U);
  EXPECT_EQ(watch.snapshot().topology.failures[0].kind, Failure::Kind::link_changed);
  EXPECT_NE(reading("node00007", 1), nullptr);
}

TEST_F(WatchTest, AFullCounterHasNoRate) {
  agent().set_capabilities({});
  set("leaf1-0", 2, Counter::symbol_errors, 65'000);
  update_after({});
  set("leaf1-0", 2, Counter::symbol_errors, 70'000);
  update_after(seconds(1));
  EXPECT_EQ(delta("leaf1-0", 2).gained.get(Counter::symbol_errors), 535U);
  EXPECT_EQ(delta("leaf1-0", 2).inexact(), CounterSet{Counter::symbol_errors});
  update_after(seconds(1));
  EXPECT_FALSE(delta("leaf1-0", 2).per_second(Counter::symbol_errors));
}

TEST_F(WatchTest, RediscoversOnItsBeatAndSoonerAfterALinkFalls) {
  update_after({});
  EXPECT_EQ(update_after(rediscovery / 2), 0U);
  EXPECT_GT(update_after(rediscovery / 2), 0U);

  fabric.unlink(port("node00005", 1));
  update_after(seconds(15));
  EXPECT_FALSE(watch.snapshot().complete());
  EXPECT_GT(update_after(seconds(15)), 0U);
  EXPECT_TRUE(watch.snapshot().complete());
  EXPECT_EQ(watch.deltas().size(), bench_ports - 2);
}

TEST_F(WatchTest, NeverShowsCountersUnderTheNameOfALidsFormerHolder) {
  set("node00003", 1, Counter::rcv_packets, 300);
  set("node00007", 1, Counter::rcv_packets, 700);
  update_after({});
  const Lid first = lid("node00003");
  fabric.set_lid(port("node00003", 1), lid("node00007"));
  fabric.set_lid(port("node00007", 1), first);

  update_after(seconds(1));
  ASSERT_TRUE(watch.snapshot().complete());
  EXPECT_EQ(reading("node00003", 1)->counters[Counter::rcv_packets], 300U);
  EXPECT_TRUE(delta("node00007", 1).reset.empty());
}

TEST_F(WatchTest, NoticesLidsThatMoveBetweenTheDiscoveryAndTheFirstSweep) {
  set("node00003", 1, Counter::rcv_packets, 300);
  set("node00007", 1, Counter::rcv_packets, 700);
  const Lid first = lid("node00003"), second = lid("node00007");
  fabric.faults().tamper = [&](const sim::Delivery& request, sim::Message&) {
    if (request.mad.get(Mad::mad_class) == MadClass::performance && lid("node00003") == first) {
      fabric.set_lid(port("node00003", 1), second);
      fabric.set_lid(port("node00007", 1), first);
    }
    return true;
  };
  update_after({});
  ASSERT_TRUE(watch.snapshot().complete());
  EXPECT_EQ(reading("node00003", 1)->counters[Counter::rcv_packets], 300U);
  EXPECT_EQ(reading("node00007", 1)->counters[Counter::rcv_packets], 700U);
}

TEST_F(WatchTest, NoticesAMovedLidWhoseNewHolderHasCountedMore) {
  set("node00007", 1, Counter::rcv_data, uint64_t{1} << 50);
  update_after({});
  const Lid taken = lid("node00003");
  fabric.set_lid(port("node00003", 1), Lid{900});
  fabric.set_lid(port("node00007", 1), taken);
  update_after(seconds(1));
  ASSERT_TRUE(watch.snapshot().complete());
  EXPECT_LT(reading("node00003", 1)->counters[Counter::rcv_data], 1000U);
}

TEST_F(WatchTest, ALidThatKeepsLeadingElsewhereCostsOneDiscoveryAndOnlyItsOwnPorts) {
  update_after({});
  set("leaf1-0", 2, Counter::symbol_errors, 1);
  fabric.faults().tamper = [&](const sim::Delivery& request, sim::Message& reply) {
    constexpr size_t last_byte_of_port_guid = 64 + 27;
    const MadClass mad_class = request.mad.get(Mad::mad_class);
    if (is_smp(mad_class) && mad_class != MadClass::directed_smp) ++reply[last_byte_of_port_guid];
    return true;
  };
  EXPECT_GT(update_after(seconds(1)), 1U);
  EXPECT_EQ(update_after(seconds(1)), 1U);
  EXPECT_EQ(watch.snapshot().counters->ports.size(), bench_ports - 4);
  EXPECT_EQ(watch.deltas().size(), bench_ports - 4);
  EXPECT_EQ(watch.snapshot().counters->failures.at(0).kind, Failure::Kind::duplicate_lid);
}

TEST_F(WatchTest, ASilentSwitchDoesNotHideItsHosts) {
  update_after({});
  fabric.silence(node("leaf1-0"));
  for (int round = 0; round < 2; ++round) {
    EXPECT_GT(update_after(rediscovery), 0U);
    EXPECT_FALSE(watch.snapshot().complete());
    EXPECT_EQ(watch.snapshot().graph().links().size(), bench_ports / 2);
    EXPECT_EQ(watch.snapshot().counters->ports.size(), bench_ports - 4);
    EXPECT_NE(reading("node00004", 1), nullptr);
    EXPECT_EQ(watch.snapshot().graph().node(watched("leaf1-0", 0).node).description.text(), "leaf1-0");
  }
  fabric.faults().nodes.clear();
  update_after(rediscovery);
  EXPECT_TRUE(watch.snapshot().complete());
}

TEST_F(WatchTest, ForgetsASilentNodeOnceItsLinkIsDown) {
  update_after({});
  fabric.silence(node("node00005"));
  fabric.silence(node("node00009"));
  update_after(rediscovery);
  fabric.unlink(port("node00005", 1));
  update_after(rediscovery);
  EXPECT_FALSE(watch.snapshot().graph().find(guid("node00005")));
  EXPECT_TRUE(watch.snapshot().graph().find(guid("node00009")));
}

TEST_F(WatchTest, ASilentNodeLosesALidThatAnotherNowHolds) {
  update_after({});
  const Lid taken = lid("node00005");
  fabric.silence(node("node00005"));
  fabric.set_lid(port("node00005", 1), Lid{900});
  fabric.set_lid(port("node00009", 1), taken);
  update_after(rediscovery);
  EXPECT_NE(reading("node00009", 1), nullptr);
  EXPECT_EQ(reading("node00005", 1), nullptr);
}

TEST(WatchWithoutSm, BeginsOnceOneHasRun) {
  CounterBench bench(sim::fat_tree(4), {.managed = false});
  Watch watch(bench.engine, "sim", WatchOptions{{standard_counters}}.for_long_runs());
  const auto update = [&] { wait_for<bool>(bench.loop, [&](auto done) { watch.update([done] { done(true); }); }); };
  update();
  EXPECT_TRUE(watch.snapshot().counters->not_run());
  bench.fabric.start_sm(bench.fabric.graph().origin());
  update();
  EXPECT_TRUE(watch.snapshot().complete());
}

TEST(NodeWatch, OnePortsResetDoesNotHideBehindAnothersGrowth) {
  CounterBench bench;
  bench.set("leaf1-0", 1, Counter::rcv_errors, 100);
  NodeWatch watch(PmaClient::open(bench.engine, {bench.lid("leaf1-0")}, 1).value(), {{1, 2}, true}, standard_counters);
  const auto update = [&] { wait_for<bool>(bench.loop, [&](auto done) { watch.update([done] { done(true); }); }); };
  update();
  bench.set("leaf1-0", 1, Counter::rcv_errors, 1);
  bench.set("leaf1-0", 2, Counter::rcv_errors, 200);
  update();
  const PortDelta sum = watch.entries().at(0).delta.value_or(PortDelta{});
  EXPECT_EQ(sum.gained[Counter::rcv_errors], 201U);
  EXPECT_TRUE(sum.reset.contains(Counter::rcv_errors));

  bench.fabric.silence(bench.node("leaf1-0"));
  update();
  EXPECT_TRUE(watch.entries().empty());
  EXPECT_TRUE(watch.failure());
}

}  // namespace
}  // namespace ibx
