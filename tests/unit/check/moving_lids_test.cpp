// A subnet manager that works during a check: LIDs move and masters change, and nobody is accused of it.
#include "check/check_bench.h"
#include "support/random_fabric.h"

namespace ibx::check {
namespace {

using std::chrono::milliseconds;

// Runs `change` once, just after the first reply to a request for which `is_due` holds.
void change_when(CheckBench& bench, std::function<bool(const Mad&)> is_due, std::function<void()> change) {
  bench.fabric.faults().tamper = [=, done = false](const sim::Delivery& request, sim::Message&) mutable {
    if (!done && is_due(request.mad)) {
      done = true;
      change();
    }
    return true;
  };
}

bool asks_for_counters(const Mad& mad) { return mad.get(Mad::mad_class) == MadClass::performance; }

void swap_lids(sim::Fabric& fabric, PortRef a, PortRef b) {
  const Lid first = fabric.lid(a);
  fabric.set_lid(a, fabric.lid(b));
  fabric.set_lid(b, first);
}

TEST(MovingLids, ErrorsAreLaidAtTheNodeThatCountedThem) {
  CheckBench bench;
  bench.counters().set(bench.port("h21", 1), Counter::symbol_errors, 5000);
  change_when(bench, asks_for_counters, [&] { swap_lids(bench.fabric, bench.port("h21", 1), bench.port("h12", 1)); });
  EXPECT_THAT(bench.check(), ElementsAre(AllOf(StartsWith("error_counters"), HasSubstr("5000"), HasSubstr("h21"),
                                               Not(HasSubstr("h12")))));
  EXPECT_THAT(bench.gaps(), IsEmpty());
}

TEST(MovingLids, ANodeThatHasLeftItsLidIsReadAtItsNewOne) {
  CheckBench bench;
  change_when(bench, asks_for_counters, [&] { bench.fabric.set_lid(bench.port("h21", 1), Lid{900}); });
  EXPECT_THAT(bench.check(), IsEmpty());
  EXPECT_THAT(bench.gaps(), IsEmpty());
}

TEST(MovingLids, NoMomentOfASwapAccusesAHealthyNode) {
  unsigned swaps = 0, second_discoveries = 0;
  for_each_seed(150, [&](Dice& dice) {
    CheckBench bench(random_fabric(dice));
    const Graph& truth = bench.fabric.graph();
    std::vector<PortRef> ends = truth.end_ports();
    std::erase_if(ends, [&](PortRef end) { return end == truth.origin() || !is_unicast(bench.fabric.lid(end)); });
    if (ends.size() < 2) return;
    const std::vector<std::string> before = bench.check();
    const uint64_t usual_smps = bench.fabric.tally().smps;
    const PortRef a = dice.one_of(ends), b = dice.one_of(ends);
    change_when(
        bench, [left = dice.between(1, static_cast<unsigned>(usual_smps))](const Mad&) mutable { return --left == 0; },
        [&] {
          swap_lids(bench.fabric, a, b);
          swaps += a != b ? 1 : 0;
        });
    EXPECT_EQ(bench.check(), before);
    EXPECT_THAT(bench.gaps(), IsEmpty());
    second_discoveries += bench.fabric.tally().smps > usual_smps * 5 / 2 ? 1 : 0;
  });
  EXPECT_GE(swaps, 100U);
  EXPECT_GE(second_discoveries, 20U);
}

TEST(ChangingManagers, AHandoverIsNoMissingMaster) {
  CheckBench bench;
  bench.fabric.start_sm(bench.port("h11", 1), SmState::standby);
  bench.fabric.stop_sm(bench.port("h00", 1));
  Timer takeover(bench.loop);
  takeover.start_after(milliseconds(300), [&] { bench.fabric.start_sm(bench.port("h11", 1)); });
  EXPECT_THAT(bench.check(), IsEmpty());
  EXPECT_EQ(bench.verdict.master_sm.value().name, "h11 mlx5_0");
}

TEST(ChangingManagers, AMasterThatStartsAfterItsPortWasReadIsFound) {
  CheckBench bench;
  bench.fabric.stop_sm(bench.port("h00", 1));
  change_when(bench, asks_for_counters, [&] { bench.fabric.start_sm(bench.port("h22", 1)); });
  EXPECT_THAT(bench.check(), IsEmpty());
  EXPECT_EQ(bench.verdict.master_sm.value().name, "h22 mlx5_0");
}

TEST(ChangingManagers, AMasterWhoseRouteIsCutIsAskedByLid) {
  CheckBench bench;
  bench.fabric.stop_sm(bench.port("h00", 1));
  bench.fabric.start_sm(bench.port("h22", 1));
  bench.fabric.silence(bench.node("h22"), {MadClass::smp, SmInfo::id});
  Timer change(bench.loop);
  change.start_after(milliseconds(1200), [&] {
    bench.fabric.faults().nodes.clear();
    bench.fabric.unlink(bench.port("leaf0", 7));
  });
  EXPECT_THAT(bench.check(), IsEmpty());
  EXPECT_EQ(bench.verdict.master_sm.value().name, "h22 mlx5_0");
}

}  // namespace
}  // namespace ibx::check
