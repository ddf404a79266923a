#include <gmock/gmock.h>

#include "model/counter_delta.h"
#include "report/failures.h"
#include "support/counter_bench.h"

namespace ibx {
namespace {

using Why = Failure::Kind;

struct CounterSweepTest : testing::Test, CounterBench {
  void sweep(const SweepOptions& options = {}) {
    if (graph.size() == 0) graph = discover(engine).graph;
    result = sweep_counters(engine, graph, options);
  }
  const PortReading* find(std::string_view name, PortNumber number) {
    return result.find(port_in(graph, name, number));
  }
  CounterValues counters(std::string_view name, PortNumber number) {
    const PortReading* reading = find(name, number);
    return reading == nullptr ? throw std::out_of_range(std::string(name)) : reading->counters;
  }
  void expect_only_failure(std::string_view name, Why kind) {
    ASSERT_EQ(result.failures.size(), 1U);
    EXPECT_EQ(graph.node(result.failures[0].node.value()).guid(), guid(name));
    EXPECT_EQ(result.failures[0].kind, kind);
    EXPECT_FALSE(result.complete());
  }

  Graph graph;
  CounterSweep result;
};

TEST_F(CounterSweepTest, ReadsEveryLinkedPortWithOneMadEachAndOneMoreForAnAdapter) {
  constexpr size_t adapters = 16;
  set("core1-1", 3, Counter::symbol_errors, 100'000);
  set("node00009", 1, Counter::rcv_data, uint64_t{1} << 50);
  KnownAgents known;
  sweep({.known_agents = &known});
  EXPECT_EQ(result.mads_sent, bench_ports + adapters + graph.size());
  sweep({.known_agents = &known});
  EXPECT_EQ(result.mads_sent, bench_ports + adapters);

  EXPECT_TRUE(result.complete());
  EXPECT_EQ(result.ports.size(), bench_ports);
  for (const PortReading& reading : result.ports) EXPECT_EQ(reading.counters.known(), standard_counters);
  EXPECT_EQ(counters("core1-1", 3)[Counter::symbol_errors], 100'000U);
  EXPECT_EQ(counters("node00009", 1)[Counter::rcv_data], uint64_t{1} << 50);
  EXPECT_EQ(fabric.tally().sets, 0U);
}

TEST_F(CounterSweepTest, BelievesTheLargerOfAnAdaptersTwoErrorCounters) {
  fabric.edit_node(node("node00003")).info.set(NodeInfo::device_id, sim::device_id::connect_x7);
  sweep();
  const CounterSweep clean = result;
  set("node00003", 1, Counter::symbol_errors, 70'000);
  set("node00003", 1, Counter::link_downed, 55);
  set("node00003", 1, Counter::rcv_errors, 70'000);
  sweep();
  const CounterValues values = counters("node00003", 1);
  EXPECT_EQ(values[Counter::symbol_errors], 65'535U);
  EXPECT_EQ(values[Counter::rcv_errors], 70'000U);
  EXPECT_EQ(values.saturated(), CounterSet{Counter::symbol_errors});
  const PortReading& after = *find("node00003", 1);
  EXPECT_EQ(delta_between(*clean.find(after.port), after).gained.get(Counter::link_downed), 55U);
}

TEST_F(CounterSweepTest, DoesNotCallAnAdapterCleanByItsWideCountersAlone) {
  fabric.silence(node("node00003"), {MadClass::performance, pma::port_counters.id});
  sweep();
  expect_only_failure("node00003", Why::no_answer);
  EXPECT_EQ(counters("node00003", 1).known(), standard_counters - error_counters);
}

TEST_F(CounterSweepTest, FallsBackOnTheNarrowCounterWhereTheWideOneIsNotBelievable) {
  set("leaf1-0", 1, Counter::rcv_errors, UINT64_MAX - 39);
  sweep({error_counters});
  EXPECT_EQ(counters("leaf1-0", 1).unbelievable(), CounterSet{Counter::rcv_errors});
  EXPECT_EQ(counters("leaf1-0", 1)[Counter::rcv_errors], 65'535U);
  EXPECT_FALSE(delta_between(*find("leaf1-0", 1), *find("leaf1-0", 1)).gained.get(Counter::rcv_errors));
}

TEST(CounterDelta, AResetOfOneFieldIsNoGainInTheOther) {
  const auto reading = [](uint64_t wide, uint64_t narrow) {
    PortReading both;
    both.take_wide(Counter::symbol_errors, wide);
    both.take_narrow(Counter::symbol_errors, narrow, false);
    return both;
  };
  EXPECT_EQ(delta_between(reading(900, 40), reading(0, 40)).gained.get(Counter::symbol_errors), 0U);
  // A snapshot of format 1.0 has only the wide field, whose 0 says nothing of the narrow one.
  PortReading old;
  old.take_wide(Counter::symbol_errors, 0);
  EXPECT_FALSE(delta_between(old, reading(0, 40)).gained.get(Counter::symbol_errors));
}

TEST_F(CounterSweepTest, ReadsEachSwitchPortThatIsDownWithOneMad) {
  agent().set_capabilities(node("leaf2-0"), {PmaCapabilities::extended});
  fabric.unlink(port("leaf1-0", 2));
  fabric.unlink(port("leaf2-0", 2));
  sweep();
  EXPECT_TRUE(result.down_ports.empty());
  const uint64_t without = result.mads_sent;
  sweep({.down_ports = down_switch_ports});
  EXPECT_EQ(result.mads_sent, without + 2);
  for (const char* name : {"leaf1-0", "leaf2-0"}) {
    const PortReading* down = result.find_down(port_in(graph, name, 2));
    ASSERT_NE(down, nullptr);
    EXPECT_TRUE(down->has_carried_traffic());
    EXPECT_EQ(down->counters.get(Counter::link_downed), 1U);
  }
}

TEST_F(CounterSweepTest, ADownPortThatDoesNotAnswerIsNoFailure) {
  fabric.unlink(port("leaf1-0", 2));
  fabric.faults().tamper = [&](const sim::Delivery& request, sim::Message& /*reply*/) {
    return request.at.node != node("leaf1-0") || request.mad.get(Mad::mad_class) != MadClass::performance ||
           PmaData::from(request.mad.get_bytes(Mad::performance_data)).get(PmaData::port_select) != 2;
  };
  sweep({.down_ports = down_switch_ports});
  EXPECT_TRUE(result.complete());
  EXPECT_TRUE(result.down_ports.empty());
}

TEST_F(CounterSweepTest, ANodeThatRestartsForgetsWhatTheFarEndsRemember) {
  fabric.unlink(port("leaf1-0", 2));
  set("leaf1-0", 3, Counter::symbol_errors, 9);
  fabric.restart(node("leaf1-0"));
  sweep({.down_ports = down_switch_ports});
  EXPECT_FALSE(result.down_ports.at(0).has_carried_traffic());
  EXPECT_TRUE(find("leaf1-0", 3)->has_carried_traffic());
  EXPECT_TRUE((counters("leaf1-0", 3).nonzero() & error_counters).empty());
  EXPECT_EQ(counters("agg1-0", 1).get(Counter::link_downed), 1U);
}

TEST_F(CounterSweepTest, MarksNarrowCountersThatAreFull) {
  agent().set_capabilities({PmaCapabilities::extended_without_unicast});
  agent().set_capabilities(node("leaf2-0"), {});
  for (const char* name : {"leaf1-0", "leaf2-0"}) {
    set(name, 1, Counter::xmit_data, uint64_t{1} << 40);
    set(name, 1, Counter::local_link_integrity_errors, 20);
  }
  sweep();
  EXPECT_EQ(counters("leaf1-0", 1).saturated(), CounterSet{Counter::local_link_integrity_errors});
  EXPECT_EQ(counters("leaf2-0", 1).saturated(), (CounterSet{Counter::xmit_data, Counter::local_link_integrity_errors}));
  EXPECT_FALSE(counters("leaf1-0", 1).get(Counter::xmit_wait));
  EXPECT_FALSE(counters("leaf1-0", 1).get(Counter::unicast_rcv_packets));
}

TEST_F(CounterSweepTest, AsksASwitchForEachPortsErrorsOnlyIfTheirSumIsNotZero) {
  KnownAgents known;
  sweep({error_counters, &known});
  set("agg2-1", 4, Counter::xmit_discards, 3);
  sweep({error_counters, &known});
  EXPECT_EQ(result.mads_sent, graph.size() + 16 + 4);
  EXPECT_EQ(counters("agg2-1", 4).get(Counter::xmit_discards), 3U);
  EXPECT_EQ(counters("agg2-0", 4).get(Counter::xmit_discards), 0U);
}

TEST_F(CounterSweepTest, DoesWithoutOptionalAttributesThatAreRefused) {
  agent().remove_attribute(node("leaf1-0"), pma::extended_counters);
  agent().remove_attribute(node("leaf1-0"), pma::rcv_error_details);
  agent().remove_attribute(node("node00003"), pma::class_port_info);
  set("leaf1-0", 2, Counter::rcv_packets, 12);
  sweep({standard_counters | error_detail_counters});
  EXPECT_TRUE(result.complete());
  EXPECT_EQ(counters("leaf1-0", 2).get(Counter::rcv_packets), 12U);
  EXPECT_FALSE(counters("leaf1-0", 2).get(Counter::looping_errors));
  EXPECT_EQ(counters("node00003", 1).get(Counter::looping_errors), 0U);
}

TEST(CounterSweepOfLargeSwitches, SilentOnesCostOneWaitTogether) {
  CounterBench bench(sim::fat_tree(12));
  const Graph graph = discover(bench.engine).graph;
  KnownAgents known;
  sweep_counters(bench.engine, graph, {.known_agents = &known});
  for (int pod = 0; pod < 12; ++pod) bench.fabric.silence(bench.node(fmt::format("agg{}-1", pod)));

  const CounterSweep sweep = sweep_counters(bench.engine, graph, {.known_agents = &known});
  EXPECT_LT(sweep.elapsed, 2 * bench.engine.options().timeout);
  EXPECT_EQ(sweep.failures.size(), 12U);
  EXPECT_EQ(sweep.ports.size(), sweep.linked_ports - 144);
}

TEST_F(CounterSweepTest, NamesASilentNodeAndKeepsThePortThatFacesIt) {
  fabric.silence(node("node00005"), {MadClass::performance});
  sweep();
  expect_only_failure("node00005", Why::no_answer);
  EXPECT_EQ(result.ports.size(), bench_ports - 1);
  EXPECT_THAT(describe(result.failures.at(0), graph, {}), testing::HasSubstr("\"node00005 mlx5_0\" port 1"));
}

TEST_F(CounterSweepTest, KeepsTheOtherPortsOfASwitchThatRefusesOne) {
  fabric.faults().tamper = [&](const sim::Delivery& request, sim::Message& reply) {
    if (request.at.node == node("core0-0") && request.mad.get(Mad::mad_class) == MadClass::performance &&
        PmaData::from(request.mad.get_bytes(Mad::performance_data)).get(PmaData::port_select) == 3) {
      reply = sim::message_of(sim::response_to(request.mad, mad_status::bad_value));
    }
    return true;
  };
  sweep();
  expect_only_failure("core0-0", Why::refused);
  EXPECT_EQ(result.failures.at(0).port, 3);
  EXPECT_EQ(result.ports.size(), bench_ports - 1);
}

TEST_F(CounterSweepTest, DoesNotAskALidThatTwoPortsHold) {
  fabric.set_lid(port("node00007", 1), lid("node00003"));
  sweep();
  ASSERT_EQ(result.failures.size(), 2U);
  for (const Failure& failure : result.failures) EXPECT_EQ(failure.kind, Why::duplicate_lid);
  EXPECT_EQ(find("node00003", 1), nullptr);
}

TEST_F(CounterSweepTest, DoesNotWaitForAHostWhoseLinkIsInInit) {
  fabric.hold_in_init(port("node00007", 1));
  sweep();
  expect_only_failure("node00007", Why::not_active);
  EXPECT_LT(result.elapsed, engine.options().timeout / 10);
}

TEST(CounterSweepWithoutSm, SaysSoAndAsksNothing) {
  CounterBench bench(sim::fat_tree(4), {.managed = false});
  const CounterSweep sweep = sweep_counters(bench.engine, discover(bench.engine).graph);
  EXPECT_FALSE(sweep.complete());
  ASSERT_NE(sweep.not_run(), nullptr);
  EXPECT_THAT(sweep.not_run()->reason, testing::HasSubstr("no subnet manager"));
  EXPECT_EQ(bench.fabric.tally().performance, 0U);
}

TEST_F(CounterSweepTest, EndsWhenTheDeviceVanishes) {
  sweep();
  loop.after(std::chrono::microseconds(15), [&] { fabric.remove_device(node("node00000")); });
  sweep();
  ASSERT_FALSE(result.failures.empty());
  EXPECT_EQ(result.failures.back().kind, Why::local_port);
}

TEST_F(CounterSweepTest, SweepsFabricsSideBySide) {
  sim::Fabric second(loop, sim::fat_tree(4, Guid{0x1000}), {});
  const auto way_in = second.attach(second.graph().origin());
  Engine second_engine(loop, *way_in);
  graph = discover(engine).graph;
  const Graph second_graph = discover(second_engine).graph;
  fabric.silence(node("node00005"));
  second.silence(node("node00006"));

  const TimePoint began = loop.now();
  std::vector<size_t> read;
  const auto note = [&read](const CounterSweep& each) { read.push_back(each.ports.size()); };
  const auto one = start_sweeping(engine, graph, {}, note),
             other = start_sweeping(second_engine, second_graph, {}, note);
  loop.run_until([&read] { return read.size() == 2; });
  EXPECT_EQ(read, std::vector<size_t>(2, bench_ports - 1));
  EXPECT_LT(loop.now() - began, 2 * engine.options().timeout);
}

}  // namespace
}  // namespace ibx
