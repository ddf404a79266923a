// Random fabrics under random faults: each port is read right, or a failure names its node.
#include <gtest/gtest.h>

#include "collect/watch.h"
#include "support/counter_bench.h"
#include "support/random_fabric.h"

namespace ibx {
namespace {

class RandomSweep {
 public:
  explicit RandomSweep(Dice& dice) : dice_(dice), bench_(random_fabric(dice)) {
    bench_.fabric.faults().random_state = below(1000);
    for (NodeIndex node = 0; node < truth().size(); ++node) {
      bench_.agent().set_capabilities(node, {sim::PerformanceAgent::modern.bits & below(1U << 18)});
    }
    for (const Link& link : truth().links()) {
      for (const PortRef end : {link.a, link.b}) {
        bench_.agent().set(end, Counter::xmit_data, mark_of(end));
        if (end.node % 2 == 0) bench_.agent().set(end, Counter::rcv_errors, mark_of(end));
      }
    }
  }

  void run() {
    if (truth().links().empty()) return;
    update();
    ASSERT_TRUE(watch_.snapshot().complete());
    for (int round = 0; round < 3; ++round) {
      add_faults();
      update();
    }
    bench_.fabric.faults() = {};
    bench_.loop.run_for(std::chrono::hours(1));
    update();
    EXPECT_TRUE(watch_.snapshot().complete());
  }

 private:
  unsigned below(unsigned limit) { return dice_.between(0, limit - 1); }
  [[nodiscard]] const Graph& truth() const { return bench_.fabric.graph(); }
  static uint64_t mark_of(PortRef port) { return port.node * 256 + port.port; }

  void add_faults() {
    sim::Faults& faults = bench_.fabric.faults();
    faults.loss = below(3) * 0.15;
    faults.busy = below(3) * 0.15;
    faults.jitter = std::chrono::milliseconds(below(50));
    const NodeIndex victim = below(truth().size());
    switch (below(7)) {
      case 0:
        return bench_.fabric.silence(victim);
      case 1:
        return bench_.fabric.silence(victim, {MadClass::performance, pma::port_counters.id});
      case 2:
        return bench_.fabric.silence(victim, {MadClass::directed_smp, PortInfo::id});
      case 3:
        return bench_.agent().remove_attribute(victim, pma::extended_counters);
      case 4:
        faults.nodes[victim].delay = std::chrono::milliseconds(below(1200));
        return;
      default:
        cut_.start_after(std::chrono::microseconds(below(2000)), [this, victim] {
          const std::optional<PortRef> peer = truth().port({victim, 1}).peer;
          const NodeIndex origin = truth().origin().node;
          if (peer && victim != origin && peer->node != origin) bench_.fabric.unlink(*peer);
        });
    }
  }

  void update() {
    const TimePoint began = bench_.loop.now();
    wait_for<bool>(bench_.loop, [&](auto done) { watch_.update([done] { done(true); }); });
    EXPECT_LT(bench_.loop.now() - began, std::chrono::minutes(5));
    check_readings();
    if (!watch_.snapshot().counters->not_run()) check_nothing_is_missed();
    if (below(2) == 0) bench_.loop.run_for(std::chrono::minutes(5));  // so that the next update rediscovers
  }

  void check_readings() {
    for (const PortReading& reading : watch_.snapshot().counters->ports) {
      const Guid guid = watch_.snapshot().graph().node(reading.port.node).guid();
      const PortRef real{truth().find(guid).value(), reading.port.port};
      const uint64_t errors = real.node % 2 == 0 ? mark_of(real) : 0;
      EXPECT_EQ(reading.counters.get(Counter::xmit_data), mark_of(real));
      EXPECT_EQ(reading.counters.get(Counter::rcv_errors).value_or(errors), errors);
    }
    for (const PortDelta& delta : watch_.deltas()) {
      EXPECT_TRUE((delta.gained.nonzero() - CounterSet{Counter::link_downed}).empty());
    }
  }

  void check_nothing_is_missed() {
    const CounterSweep& sweep = *watch_.snapshot().counters;
    const Graph& graph = watch_.snapshot().graph();
    for (const Link& link : graph.links()) {
      for (const PortRef end : {link.a, link.b}) {
        const PortReading* reading = sweep.find(end);
        const bool named = std::any_of(sweep.failures.begin(), sweep.failures.end(), [&](const Failure& failure) {
          return failure.node == end.node && failure.port.value_or(end.port) == end.port;
        });
        EXPECT_TRUE(named || (reading != nullptr && reading->counters.get(Counter::rcv_errors)));
      }
    }
  }

  Dice& dice_;
  CounterBench bench_;
  Watch watch_{bench_.engine, "sim", WatchOptions{{standard_counters}}.for_long_runs()};
  Timer cut_{bench_.loop};
};

TEST(RandomSweeps, AreRightOrNameWhatIsMissingAndRecover) {
  for_each_seed(100, [](Dice& dice) { RandomSweep(dice).run(); });
}

}  // namespace
}  // namespace ibx
