#include "top/monitor.h"

#include <gmock/gmock.h>

#include "sim/performance_agent.h"
#include "sim/xdr.h"
#include "support/sim_bench.h"
#include "top/flow_table.h"

namespace ibx::top {
namespace {

using namespace std::chrono_literals;
using testing::DoubleNear;
using testing::HasSubstr;
using testing::Optional;

constexpr double edr_bytes_per_second = 12.5e9;

struct MonitorTest : testing::Test, SimBench {
  // Runs until the next sample that has rates.
  void sample_again() {
    if (!monitor) {
      monitor.emplace(engine, "sim", names, MonitorOptions{}, [this](Sample taken, bool is_first) {
        sample = std::move(taken);
        if (!is_first) times.push_back(loop.now());
        return goes_on;
      });
    }
    loop.run_until([this, before = times.size()] { return times.size() > before; });
  }
  [[nodiscard]] Flow flow(std::string_view from, std::string_view to) const {
    for (const Flow& one : sample.flows) {
      if (sample.label(one.from) == from && sample.label(one.to) == to) return one;
    }
    ADD_FAILURE() << "no flow from " << from << " to " << to;
    return {};
  }
  [[nodiscard]] Flow up() const { return flow("leaf0-0[3]", "agg0-0[1]"); }
  [[nodiscard]] Flow down() const { return flow("agg0-0[1]", "leaf0-0[3]"); }

  sim::PerformanceAgent& agent = *fabric.agent<sim::PerformanceAgent>();
  const PortRef leaf = port("leaf0-0", 3), agg = port("agg0-0", 1);
  NodeNameMap names;
  std::optional<Monitor> monitor;
  Sample sample;
  std::vector<TimePoint> times;
  bool goes_on = true;
};

TEST_F(MonitorTest, NamesAreShortAndDistinctAndAFilterKnowsTheWholeOnes) {
  const auto line = [this](NodeIndex index, std::string_view name) {
    return fmt::format("{} \"{}\"\n", to_string(fabric.graph().node(index).guid()), name);
  };
  names = NodeNameMap::parse(line(leaf.node, "MF0;edge:MQM8700/U1") + line(agg.node, "agg0-1"), "map").value();
  sample_again();
  EXPECT_TRUE(flow("edge[3]", fmt::format("agg0-1 LID {}[1]", raw(fabric.lid(agg)))).rate.known());
  EXPECT_EQ(select_rows({&sample, 1}, {.filter = "MQM8700/U1[3]"}).size(), 2);
}

TEST(Sampler, ThePlanesOfACableAreOneFlow) {
  SimBench bench(sim::xdr_graph());
  const NodeNameMap names;
  const Sample sample = Sampler(names).take(take_snapshot(bench.engine, {{.counters = flow_counters}}), {});
  EXPECT_EQ(std::ranges::count(sample.flows, LinkRate{4, Speed::xdr}, &Flow::rate), 2 * 32);
}

TEST_F(MonitorTest, EachDirectionHasItsOwnTrafficAndLoad) {
  agent.set_traffic(leaf, edr_bytes_per_second / 2, 1h);
  agent.set_traffic(port("node00001", 1), 1e9);
  sample_again();
  EXPECT_EQ(sample.flows.size(), 96);
  EXPECT_THAT(up().load(), Optional(DoubleNear(0.5, 0.001)));
  EXPECT_EQ(down().bytes_per_second, 0);
  EXPECT_NEAR(sample.host_bytes_per_second, 1e9, 1e6);
  EXPECT_THAT(sample.problems, testing::IsEmpty());
  EXPECT_EQ(fabric.tally().sets, 0);
}

TEST_F(MonitorTest, CongestionIsTheSendersAndErrorsAreTheReceivers) {
  agent.set_rate(leaf, Counter::xmit_wait, 1000);
  agent.set_rate(leaf, Counter::xmit_discards, 10);
  agent.set_rate(leaf, Counter::symbol_errors, 20);
  agent.set_rate(leaf, Counter::rcv_switch_relay_errors, 500);
  sample_again();
  EXPECT_THAT(up().waits_per_second, Optional(DoubleNear(1000, 1)));
  EXPECT_THAT(up().drops_per_second, Optional(DoubleNear(10, 1)));
  EXPECT_EQ(up().errors_per_second, 0);
  EXPECT_EQ(down().waits_per_second, 0);
  EXPECT_THAT(down().errors_per_second, Optional(DoubleNear(20, 1)));
}

TEST_F(MonitorTest, TheRootOfAJamComesBeforeThoseThatWaitLonger) {
  constexpr double ticks_per_second = edr_bytes_per_second / 8;
  agent.set_rate(port("node00000", 1), Counter::xmit_wait, 0.9 * ticks_per_second);
  agent.set_rate(leaf, Counter::xmit_wait, 0.8 * ticks_per_second);
  agent.set_rate(port("agg0-0", 2), Counter::xmit_wait, 0.7 * ticks_per_second);
  agent.set_traffic(port("leaf0-1", 1), edr_bytes_per_second);
  sample_again();
  EXPECT_THAT(up().stalled, Optional(DoubleNear(0.8, 0.01)));
  EXPECT_THAT(sample.jams, testing::ElementsAre(AllOf(HasSubstr("node00002"), HasSubstr("node00000"))));
  const std::vector<Row> rows = select_rows({&sample, 1}, {.order = Order::wait});
  EXPECT_EQ(sample.label(rows[0].flow->from), "leaf0-1[1]");
  EXPECT_EQ(sample.label(rows[1].flow->from), "leaf0-0[3]");
}

TEST_F(MonitorTest, ABurstOfErrorsIsRememberedAndOldOnesAreNotNew) {
  agent.set(agg, Counter::symbol_errors, 900);
  sample_again();
  EXPECT_EQ(up().new_errors, 0);
  EXPECT_EQ(note_on(up()), "900 symbol errors");

  agent.set(agg, Counter::rcv_errors, 7);
  sample_again();
  EXPECT_EQ(note_on(up()), "7 bad packets");
  sample_again();
  EXPECT_EQ(up().errors_per_second, 0);
  EXPECT_EQ(up().new_errors, 7);
}

TEST_F(MonitorTest, AStuckErrorCounterIsNotTakenForACleanLink) {
  agent.set_capabilities({});
  agent.set(agg, Counter::symbol_errors, 100'000);
  sample_again();
  EXPECT_EQ(note_on(up()), "symbol errors: counter full");
  EXPECT_TRUE(outranks(up(), down(), Order::errors));
}

TEST_F(MonitorTest, TheReceiverTellsTheTrafficOfAStuckSender) {
  agent.set_capabilities(leaf.node, {});
  agent.set_traffic(leaf, 1e9, 1h);
  sample_again();
  EXPECT_THAT(up().bytes_per_second, Optional(DoubleNear(1e9, 1e6)));
}

TEST_F(MonitorTest, TrafficThatNeitherEndCanCountIsUnknown) {
  agent.set_capabilities({});
  agent.set_traffic(leaf, 1e9, 1h);
  sample_again();
  EXPECT_EQ(up().load(), std::nullopt);
  EXPECT_EQ(note_on(up()), "traffic: counter full");
}

TEST_F(MonitorTest, AResetAtOneEndDoesNotDentTheTraffic) {
  agent.set_traffic(leaf, 1e9, 1h);
  sample_again();
  loop.run_for(1s);
  agent.set(leaf, Counter::xmit_data, 0);
  sample_again();
  EXPECT_THAT(up().bytes_per_second, Optional(DoubleNear(1e9, 1e6)));
}

TEST_F(MonitorTest, BothDirectionsOfASilentHostsLinkAreSeenFromItsSwitch) {
  agent.set_traffic(port("node00001", 1), 2e9);
  fabric.silence(node("node00001"));
  sample_again();
  EXPECT_THAT(flow("?", "leaf0-0[2]").bytes_per_second, Optional(DoubleNear(2e9, 1e6)));
  EXPECT_NEAR(sample.host_bytes_per_second, 0, 1);
  EXPECT_EQ(note_on(flow("leaf0-0[2]", "?")), "receiver not read");
  EXPECT_THAT(sample.problems, testing::ElementsAre(HasSubstr("leaf0-0")));
}

TEST_F(MonitorTest, ALinkInInitSaysSo) {
  fabric.hold_in_init(leaf);
  sample_again();
  EXPECT_EQ(note_on(up()), "link is Init");
}

TEST_F(MonitorTest, SweepsKeepTheirBeatUntilStopped) {
  for (int round = 0; round < 3; ++round) sample_again();
  EXPECT_EQ(times[2] - times[1], 2s);
  goes_on = false;
  sample_again();
  const uint64_t sent = engine.tally().sent;
  loop.run_for(1min);
  EXPECT_EQ(engine.tally().sent, sent);
}

TEST_F(MonitorTest, ALostDeviceLeavesNoOldRates) {
  agent.set_traffic(leaf, 1e9);
  sample_again();
  fabric.remove_device(node("node00000"));
  sample_again();
  EXPECT_EQ(sample.read_ports, 0);
  EXPECT_EQ(sample.problems.size(), 1);
  EXPECT_EQ(up().bytes_per_second, std::nullopt);
}

}  // namespace
}  // namespace ibx::top
