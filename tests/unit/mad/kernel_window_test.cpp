// The engine against the simulated kernel's window, on the timing of the lab's "timed" wire.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <set>

#include "collect/discovery.h"
#include "mad/smp.h"
#include "support/sim_bench.h"

namespace ibx {
namespace {

using namespace std::chrono_literals;

// 686 hosts and 245 switches.
struct Pod : SimBench {
  Pod() : SimBench(sim::fat_tree(14)) {
    fabric.faults().latency = 100us;
    fabric.faults().service_time = 30us;
  }

  [[nodiscard]] NodeIndex host(unsigned number) const { return node(fmt::format("node{:05}", number)); }
  [[nodiscard]] Guid guid(NodeIndex index) const { return fabric.graph().node(index).guid(); }

  // Neighbours, as when racks reboot.
  void hang(unsigned count) {
    for (unsigned number = 100; number < 100 + count; ++number) {
      fabric.silence(host(number));
      ports_to_hung.emplace(named(fabric.graph(), fabric.graph().port({host(number), 1}).peer.value()));
    }
  }

  static std::pair<Guid, PortNumber> named(const Graph& graph, PortRef port) {
    return {graph.node(port.node).guid(), port.port};
  }

  Duration expect_only_the_hung_missing() {
    const Topology found = discover(engine);
    EXPECT_EQ(found.graph.size(), fabric.graph().size() - ports_to_hung.size());
    std::multiset<std::pair<Guid, PortNumber>> blamed;
    for (const auto& failure : found.failures) blamed.insert(named(found.graph, failure.behind.value()));
    EXPECT_EQ(blamed, ports_to_hung);
    EXPECT_EQ(fabric.tally().held_back, 0);
    return found.elapsed;
  }

  std::multiset<std::pair<Guid, PortNumber>> ports_to_hung;
};

TEST(KernelWindow, AHundredHungNeighboursCostUnderThreeSeconds) {
  Pod pod;
  pod.hang(100);
  EXPECT_LT(to_seconds(pod.expect_only_the_hung_missing()), 3);
}

TEST(KernelWindow, FourHundredCostUnderEightAndLeaveRoomForASubnetManager) {
  Pod pod;
  pod.fabric.faults().smp_window = 128 - 32;
  pod.hang(400);
  EXPECT_LT(to_seconds(pod.expect_only_the_hung_missing()), 8);
}

TEST(KernelWindow, NodesThatAnswerAfter900MsAreFoundAmongHundredsOfHungOnes) {
  Pod pod;
  pod.hang(400);
  for (const unsigned number : {99, 500, 685}) pod.fabric.faults(pod.host(number)).delay = 900ms;
  pod.fabric.faults(pod.node("leaf13-6")).delay = 900ms;
  pod.expect_only_the_hung_missing();
}

TEST(KernelWindow, LossDoesNotFillIt) {
  Pod pod;
  pod.fabric.faults().loss = 0.02;
  EXPECT_LT(to_seconds(pod.expect_only_the_hung_missing()), 0.6);
  EXPECT_GT(pod.fabric.tally().lost, 100);
}

TEST(KernelWindow, CancelledRequestsStillCount) {
  SimBench bench;
  for (uint16_t lid = 1000; lid < 1300; ++lid) {
    Request request = smp_get(SmpAddress::by_lid(Lid{lid}), NodeInfo::id);
    request.resend = Resend::never;
    const RequestId id = bench.engine.submit(request, [](const auto&) { ADD_FAILURE(); });
    bench.loop.run_for(1ms);
    bench.engine.cancel(id);
  }
  EXPECT_EQ(bench.fabric.tally().smps, 96);
  EXPECT_TRUE(bench.engine.call(smp_get(SmpAddress::directed({}), NodeInfo::id)));
  EXPECT_EQ(bench.fabric.tally().held_back, 0);
}

TEST(KernelWindow, SixteenRequestsAwaitTheSaAndOtherClassesGoOn) {
  SimBench bench;
  const Request lost{{.lid = Lid{999}}, Mad::request(MadClass::sa, Method::get, ClassPortInfo::id), Target::service()};
  unsigned failed = 0;
  for (int count = 0; count < 40; ++count)
    bench.engine.submit(lost, [&](const auto& reply) { failed += reply ? 0 : 1; });
  EXPECT_TRUE(bench.engine.call(
      {{.lid = bench.lid("node00003")}, Mad::request(MadClass::performance, Method::get, ClassPortInfo::id)}));
  EXPECT_EQ(bench.fabric.tally().sa, 16);
  bench.loop.run_for(10s);
  EXPECT_EQ(failed, 40);
  EXPECT_EQ(bench.fabric.tally().held_back, 0);
}

TEST(SimulatedKernel, HoldsBackWhatOverrunsThePortsWindowUntilATimeoutEnds) {
  SimBench bench;
  const auto neighbour = bench.fabric.attach(bench.fabric.graph().origin());
  const Request lost = smp_get(SmpAddress::by_lid(Lid{999}), NodeInfo::id);
  for (int count = 0; count < 128; ++count) ASSERT_TRUE(neighbour->send(lost.to, lost.mad, 300ms));
  EXPECT_EQ(bench.fabric.tally().held_back, 0);
  EXPECT_TRUE(bench.engine.call(smp_get(SmpAddress::directed({}), NodeInfo::id)));
  EXPECT_GE(bench.loop.elapsed(), 300ms);
  EXPECT_GT(bench.fabric.tally().held_back, 0);
}

}  // namespace
}  // namespace ibx
