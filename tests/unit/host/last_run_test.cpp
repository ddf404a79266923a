#include "host/last_run.h"

#include <gmock/gmock.h>

#include "host/rules.h"

namespace ibx::host {
namespace {

using namespace std::chrono_literals;
using check::Kind;
using testing::ElementsAre;
using testing::IsEmpty;

constexpr size_t symbol_errors = 1;
static_assert(host_counters[symbol_errors].twin == Counter::symbol_errors);

class Runs : public testing::Test {
 protected:
  Runs() {
    for (uint8_t number = 0; number < 2; ++number) {
      Adapter adapter{{fmt::format("mlx5_{}", number), fmt::format("0000:1{}:00.0", number), Guid{number + 1U}}};
      HostPort& port = adapter.ports.emplace_back();
      port.state = PortState::active;
      port.rate = {4, Speed::ndr};
      port.counters.at(symbol_errors) = 0;
      inventory.adapters.push_back(adapter);
    }
  }

  uint64_t& errors(size_t adapter = 0) { return *inventory.adapters[adapter].ports[0].counters.at(symbol_errors); }

  // Each run goes through the file's text.
  std::vector<Kind> run_after(std::chrono::seconds pause) {
    for (Adapter& adapter : inventory.adapters) adapter.ports[0].name = {adapter.name, 1};
    past = LastRun::parse(past.text(), "last").value();
    past.add(inventory, "boot", now += pause);
    const InventoryOptions options;
    const Expectation expected;
    findings = apply_rules({inventory, past, options, expected, now});
    std::vector<Kind> kinds;
    for (const check::Finding& finding : findings.found) kinds.push_back(finding.kind);
    return kinds;
  }

  Inventory inventory;
  LastRun past;
  check::Findings findings;
  UnixTime now{500'000h};
};

TEST_F(Runs, GrowthIsReportedForAnHourAfterItEnds) {
  run_after(0s);
  for (int burst = 0; burst < 2; ++burst) {
    errors() += 500;
    EXPECT_THAT(run_after(30min), ElementsAre(Kind::new_errors));
  }
  EXPECT_THAT(run_after(59min), ElementsAre(Kind::new_errors));
  EXPECT_EQ(findings.found.at(0).counters.at(0).gained, 1000U);
  EXPECT_THAT(run_after(1min), IsEmpty());
}

TEST_F(Runs, OldErrorsAreNewsForAnHour) {
  errors() = 5000;
  EXPECT_THAT(run_after(0s), ElementsAre(Kind::error_counters));
  EXPECT_THAT(run_after(59min), ElementsAre(Kind::error_counters));
  EXPECT_THAT(run_after(1min), IsEmpty());
}

TEST_F(Runs, TheAllowanceIsTheSameHoweverOftenRunsCome) {
  run_after(0s);
  run_after(2h);
  for (int error = 0; error < 120; ++error) {
    ++errors();
    ASSERT_THAT(run_after(0s), IsEmpty()) << error;
  }
  ++errors();
  EXPECT_THAT(run_after(30s), IsEmpty());
  ++errors();
  EXPECT_THAT(run_after(1s), ElementsAre(Kind::new_errors));
}

TEST_F(Runs, AFullCounterIsAGapOnceItIsNoFinding) {
  errors() = 0xffff;
  run_after(0s);
  EXPECT_THAT(run_after(1h), IsEmpty());
  EXPECT_EQ(findings.gaps.size(), 1U);
}

TEST_F(Runs, AClockThatIsSetBackDoesNotProlongAFinding) {
  run_after(0s);
  errors() = 500;
  run_after(1s);
  EXPECT_THAT(run_after(-24h), ElementsAre(Kind::new_errors));
  EXPECT_THAT(run_after(1h), IsEmpty());
}

TEST_F(Runs, AnAdapterThatTakesTheNameAndAddressOfALostOneDoesNotHideIt) {
  errors(1) = 9;
  run_after(0s);
  inventory.adapters.erase(inventory.adapters.begin());
  inventory.adapters[0].name = "mlx5_0";
  inventory.adapters[0].pci_address = "0000:10:00.0";
  for (int run = 0; run < 2; ++run) {
    ASSERT_THAT(run_after(1s), ElementsAre(Kind::missing_adapter));
    EXPECT_EQ(findings.found[0].ends().at(0)->guid, Guid{1});
  }
}

TEST_F(Runs, ARenamedOrReplacedAdapterIsNotMissing) {
  run_after(0s);
  inventory.adapters[0].name = "ibp16s0";
  inventory.adapters[1].guid = Guid{7};
  errors(1) = 9;
  EXPECT_THAT(run_after(1s), IsEmpty());
}

TEST_F(Runs, AQuietHostsFileDoesNotChange) {
  run_after(0s);
  const std::string text = past.text();
  run_after(3h);
  EXPECT_EQ(past.text(), text);
}

}  // namespace
}  // namespace ibx::host
