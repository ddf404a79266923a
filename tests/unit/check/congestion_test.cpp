#include "check_bench.h"
#include "support/credit_flow.h"
#include "support/random_fabric.h"

namespace ibx::check {
namespace {

// Quantum switches at 4xEDR. Hosts are given by their numbers: 13 is "h13", on port 4 of leaf1.
struct JamBench : CheckBench {
  static constexpr double bytes_per_second = 12.5e9, bytes_per_tick = 8;
  using CheckBench::CheckBench;

  [[nodiscard]] PortRef to_host(unsigned host) const {
    return port(fmt::format("leaf{}", host / 10), static_cast<PortNumber>(host % 10 + 1));
  }
  [[nodiscard]] PortRef of_host(unsigned host) const { return fabric.link_peer(to_host(host)).value(); }

  void send(unsigned from, unsigned to, double rate = 1, unsigned spine = 0) {
    std::vector<PortRef> path{of_host(from)};
    if (from / 10 != to / 10) {
      path.push_back({to_host(from).node, static_cast<PortNumber>(7 + spine)});
      path.push_back(port(fmt::format("spine{}", spine), static_cast<PortNumber>(to / 10 + 1)));
    }
    path.push_back(to_host(to));
    for (const PortRef exit : path) demand[exit] += rate;
    flow.add_flow(path, rate);
  }

  void count(PortRef at, double load, double stalled) const {
    counters().set_traffic(at, load * bytes_per_second, {});
    counters().set_rate(at, Counter::xmit_wait, stalled * bytes_per_second / bytes_per_tick);
  }

  // Each as "root sender:port, held back...".
  std::vector<std::string> jams() {
    for (const auto& [at, tally] : flow.run()) count(at, tally.sending, tally.waiting);
    check(std::chrono::seconds(2));
    std::vector<std::string> found;
    for (const Finding& finding : verdict.findings) {
      EXPECT_EQ(finding.kind, Kind::congestion);
      const PlaceEnd& first = *finding.ends().front();
      found.push_back(fmt::format("{} {}:{}", finding.root, first.name.value(), first.port.value()));
      for (const PlaceEnd& end : finding.held_back) found.back() += end.host.empty() ? "" : " " + end.host;
    }
    return found;
  }

  CreditFlow flow{fabric.graph()};
  std::map<PortRef, double> demand;
};

struct CongestionTest : testing::Test, JamBench {};

TEST_F(CongestionTest, AFullLinkThatHoldsUpNobodyIsNoFault) {
  send(0, 10);
  send(1, 20, 1, 1);
  EXPECT_THAT(jams(), IsEmpty());
  EXPECT_THAT(gaps(), IsEmpty());
}

TEST_F(CongestionTest, ASlowHostHoldsBackBystandersTooAndAloneIsBlamed) {
  flow.slow_down(of_host(10).node, 0.1);
  send(0, 10, 0.4);
  send(1, 21, 0.4);
  send(12, 13);
  EXPECT_THAT(jams(), ElementsAre("slow_host leaf1:1 h00 h01"));
  EXPECT_THAT(verdict.findings.at(0).hosts(), ElementsAre("h10"));
}

TEST_F(CongestionTest, ManySendingToOneBlamesNoHost) {
  send(0, 10);
  send(20, 10, 1, 1);
  send(11, 10);
  EXPECT_THAT(jams(), ElementsAre("many_to_one leaf1:1 h00 h11 h20"));
  EXPECT_THAT(verdict.findings.at(0).hosts(), IsEmpty());
}

TEST_F(CongestionTest, EachRootIsOneFinding) {
  for (const unsigned host : {0U, 1U, 2U}) send(host, 10 + host, 0.6);
  flow.slow_down(of_host(23).node, 0.5);
  send(13, 23, 0.8, 1);
  EXPECT_THAT(jams(), testing::UnorderedElementsAre("full_trunk leaf0:7 h00 h01 h02", "slow_host leaf2:4 h13"));
}

TEST_F(CongestionTest, AStallThatLeadsNowhereHasNoRoot) {
  count(of_host(1), 0.2, 0.5);
  count(port("leaf0", 7), 0.3, 0.4);
  EXPECT_THAT(jams(), ElementsAre("not_found leaf0:7 h01"));
}

TEST_F(CongestionTest, ATickThatCannotBeRightIsSaidSo) {
  count(port("leaf0", 7), 0.95, 3);
  EXPECT_THAT(jams(), IsEmpty());
  EXPECT_EQ(verdict.unchecked.size(), 1);
}

// What is named as the one root must truly be asked for more than it can take, and no such jam may go unreported.
TEST(CongestionAtRandom, ARootIsAlwaysOverloaded) {
  for_each_seed(40, [](Dice& dice) {
    JamBench bench;
    const auto any_host = [&dice] { return 10 * dice.between(0, 2) + dice.between(0, 3); };
    const unsigned slow = any_host();
    const double intake = dice.one_in(2) ? 0.1 * dice.between(1, 7) : 1;
    bench.flow.slow_down(bench.of_host(slow).node, intake);
    for (unsigned number = 0; number < 12; ++number) {
      const unsigned from = 10 * (number / 4) + number % 4, to = any_host();
      const double rate = 0.1 * dice.between(2, 8);
      if (from != to && dice.one_in(2)) bench.send(from, to, rate, dice.between(0, 1));
    }
    const auto overload = [&](PortRef at) { return bench.demand[at] - (at == bench.to_host(slow) ? intake : 1); };
    const bool is_jammed =
        std::ranges::any_of(bench.demand, [&](const auto& one) { return overload(one.first) > 0.15; });
    EXPECT_TRUE(!bench.jams().empty() || !is_jammed);
    for (const Finding& finding : bench.verdict.findings) {
      const auto is_overloaded = [&](const Place& place) {
        const PlaceEnd& end = std::get<AtCable>(place).a;
        return overload(bench.port(end.name.value(), end.port.value())) > 0.01;
      };
      EXPECT_TRUE(finding.root == "not_found" || std::ranges::any_of(finding.places, is_overloaded))
          << finding.message();
    }
  });
}

}  // namespace
}  // namespace ibx::check
