// Falls, absences and several baselines: which kind is found, where, and whom it hurts.
#include "check/planted_faults.h"
#include "check/verdict_output.h"
#include "formats/fabric_file.h"
#include "formats/snapshot/snapshot_file.h"
#include "model/naming/names.h"

namespace ibx::check {
namespace {

// Twelve hosts "gpu00" to "gpu11" with a rail on each of "leaf0" to "leaf3", in ports 1 to 12, under three spines.
Graph rail_pod() {
  planted::Cabler cabler;
  const std::array spines{cabler.add_switch("spine0"), cabler.add_switch("spine1"), cabler.add_switch("spine2")};
  cabler.add_host("head mlx5_0", cabler.add_switch("head-leaf"));
  for (const NodeIndex spine : spines) cabler.connect(3, spine);
  for (int rail = 0; rail < 4; ++rail) {
    const NodeIndex leaf = cabler.add_switch(fmt::format("leaf{}", rail));
    for (int host = 0; host < 12; ++host) cabler.add_host(fmt::format("gpu{:02} mlx5_{}", host, rail), leaf);
    for (const NodeIndex spine : spines) cabler.connect(leaf, spine);
  }
  return cabler.take();
}

struct Causes : testing::Test, planted::Site {
  Causes() : Site(rail_pod()) {}

  std::vector<Kind> kinds() {
    check();
    std::vector<Kind> found;
    for (const Finding& finding : verdict.findings) found.push_back(finding.kind);
    return found;
  }
  [[nodiscard]] std::string hurt() const { return hosts_in_trouble({&verdict, 1}); }
  [[nodiscard]] PortRef rail(int number, int host) const {
    return port(fmt::format("leaf{}", number), static_cast<PortNumber>(host + 1));
  }

  void add_plan() {
    std::string rows;
    for (const Link& link : fabric.graph().links()) {
      rows += fmt::format("{},{},{},{}\n", name_of(whole.node(link.a.node), {}), link.a.port,
                          name_of(whole.node(link.b.node), {}), link.b.port);
    }
    criteria.baselines.push_back(parse_baseline(rows, "plan").value());
  }
  void add_snapshot(std::vector<Snapshot> fabrics = {}) {
    fabrics.push_back(take_snapshot(engine, {criteria.parts()}));
    criteria.baselines.push_back(parse_baseline(encode_snapshots(fabrics).value(), "then").value());
  }
  void rename(int host, const std::function<std::string(int)>& name_of_rail) {
    for (int number = 0; number < 4; ++number) {
      fabric.edit_node(far(rail(number, host)).node).description =
          NodeDescription::from(bytes_of(name_of_rail(number)));
    }
  }
};

TEST_F(Causes, AFallThatBothEndsRememberIsTheCables) {
  for (const PortRef end : {rail(0, 1), far(rail(0, 1))}) add(end, Counter::link_downed, 3);
  EXPECT_THAT(kinds(), IsEmpty());
  for (const PortRef end : {rail(0, 1), far(rail(0, 1))}) add(end, Counter::link_downed, 1);
  EXPECT_THAT(kinds(), ElementsAre(Kind::error_counters));
  EXPECT_EQ(hurt(), "gpu01");
}

TEST_F(Causes, FallsThatOnlyTheSwitchRemembersAreRestartsIfTheOtherRailsHaveThemToo) {
  for (const int number : {0, 1, 2, 3}) add(rail(number, 1), Counter::link_downed, number < 2 ? 86 : 37);
  add(rail(0, 1), Counter::symbol_errors, 400);
  EXPECT_THAT(kinds(), ElementsAre(Kind::rebooted_hosts));
  EXPECT_EQ(hurt(), "");
  for (const int number : {0, 1, 2, 3}) add(rail(number, 2), Counter::link_downed, number == 0 ? 50 : 1);
  EXPECT_THAT(kinds(), ElementsAre(Kind::error_counters, Kind::rebooted_hosts));
  EXPECT_EQ(hurt(), "gpu02");
}

TEST_F(Causes, OnlyRestartsExcuseErrors) {
  for (const PortRef end : {rail(0, 1), far(rail(0, 1))}) add(end, Counter::link_downed, 2);
  add(rail(0, 1), Counter::symbol_errors, 15);
  EXPECT_THAT(kinds(), ElementsAre(Kind::error_counters));
}

TEST_F(Causes, SinceABaselineOneFallCountsAndASwitchsRestartIsOneFinding) {
  add_snapshot();
  fabric.restart(node("spine1"));
  EXPECT_THAT(kinds(), ElementsAre(Kind::restarted_switch));
  add(rail(2, 5), Counter::link_downed, 1);
  EXPECT_THAT(kinds(), ElementsAre(Kind::restarted_switch, Kind::link_went_down));
}

TEST_F(Causes, DiscardsCountWhenTheyGrowBeyondWhatFallsExplain) {
  add(rail(0, 1), Counter::xmit_discards, 900);
  add_snapshot();
  EXPECT_THAT(kinds(), IsEmpty());
  add(rail(0, 1), Counter::xmit_discards, 5);
  EXPECT_THAT(kinds(), ElementsAre(Kind::new_errors));
}

TEST_F(Causes, APlanEndsAnAbsenceButLastNightsSnapshotDoesNot) {
  pull(cabled_ports(node("spine2")));
  EXPECT_THAT(kinds(), ElementsAre(Kind::missing_node));
  add_snapshot();
  EXPECT_THAT(kinds(), ElementsAre(Kind::missing_node));
  add_plan();
  EXPECT_THAT(kinds(), IsEmpty());
}

TEST(ALeafCabledLikeNoOther, LosesItsUplinksWithADeadSpineAndNoHost) {
  sim::Builder builder;
  const std::array spines{builder.add_switch("spine0"), builder.add_switch("spine1"), builder.add_switch("spine2")};
  // The first has one host and its uplinks on ports 4 to 6. The others have four hosts, and theirs on 5 to 7.
  for (PortNumber number = 0; number < 4; ++number) {
    const NodeIndex leaf = builder.add_switch(fmt::format("leaf{}", number));
    const PortNumber last_port = number == 0 ? 1 : 4;
    for (PortNumber port = 1; port <= last_port; ++port) {
      builder.add_host(fmt::format("h{}{} mlx5_0", number, port), {leaf, port});
    }
    PortNumber uplink = number == 0 ? 4 : 5;
    for (const NodeIndex spine : spines)
      builder.connect({leaf, uplink++}, {spine, static_cast<PortNumber>(number + 1)});
  }
  planted::Site site(builder.take());
  site.pull(site.cabled_ports(site.node("spine0")));
  site.check();
  ASSERT_EQ(site.verdict.findings.size(), 1);
  EXPECT_EQ(site.verdict.findings[0].places.size(), 4);
}

TEST_F(Causes, EachBaselineIsUsed) {
  add_plan();
  pull(cabled_ports(node("spine2")));
  add_snapshot();
  add(rail(0, 1), Counter::symbol_errors, 2);
  EXPECT_THAT(kinds(), ElementsAre(Kind::missing_node, Kind::new_errors));
  EXPECT_EQ(verdict.findings.at(0).subject_text(), R"("spine2")");
}

TEST_F(Causes, ADeadLeafNamesEveryHostThatItCutsOff) {
  add_snapshot();
  pull(cabled_ports(node("leaf2")));
  EXPECT_THAT(kinds(), ElementsAre(Kind::missing_node));
  EXPECT_EQ(hurt(), "gpu[00-11]");
}

TEST(DeadLeaf, IsNotBlamedForARailThatOtherHostsNeverHad) {
  planted::Cabler cabler;
  const std::array spines{cabler.add_switch("spine0"), cabler.add_switch("spine1")};
  for (int number = 0; number < 16; ++number) {
    const NodeIndex leaf = cabler.add_switch(fmt::format("leaf{}", number));
    for (int host = 0; host < 3; ++host)
      cabler.add_host(fmt::format("gpu{}{} mlx5_{}", number / 4, host, number % 4), leaf);
    for (const NodeIndex spine : spines) cabler.connect(leaf, spine);
  }
  planted::Site site(cabler.take());
  for (const char* leaf : {"leaf6", "leaf9"}) site.pull(site.cabled_ports(site.node(leaf)));
  Snapshot snapshot = take_snapshot(site.engine, {site.criteria.parts()});
  // As if "leaf6" had never been there.
  std::erase_if(snapshot.counters.value().down_ports, [](const PortReading& one) { return one.port.port == 7; });
  const std::vector<Finding> found = diagnose(snapshot, site.criteria).findings;
  ASSERT_EQ(found.size(), 2);
  EXPECT_THAT(found[0].hosts(), ElementsAre("gpu20", "gpu21", "gpu22"));
  EXPECT_THAT(found[1].hosts(), ElementsAre("gpu10", "gpu11", "gpu12"));
}

TEST_F(Causes, ALeafThatLacksACableToOneSpineIsFoundWithNoCounters) {
  reads_down_ports = false;
  fabric.unlink(port("leaf3", 14));
  EXPECT_THAT(kinds(), ElementsAre(Kind::thin_trunk));
  EXPECT_EQ(verdict.findings.at(0).subject_text(), R"("leaf3" <-> "spine1")");
}

TEST_F(Causes, TwoHostsInEachOthersSlotsAreOneFinding) {
  add_plan();
  for (int number = 0; number < 4; ++number) {
    recable(rail(number, 1), far(rail(number, 2)));
    recable(rail(number, 2), far(rail(number, 1)));
  }
  EXPECT_THAT(kinds(), ElementsAre(Kind::moved_link));
  EXPECT_EQ(hurt(), "gpu[01-02]");
}

TEST_F(Causes, AHostCalledLocalhostIsOneFinding) {
  add_plan();
  rename(3, [](int number) { return fmt::format("localhost mlx5_{}", number); });
  EXPECT_THAT(kinds(), ElementsAre(Kind::replaced_node));
  EXPECT_THAT(verdict.findings.at(0).hosts(), ElementsAre("gpu03"));
}

TEST_F(Causes, WhoHostsWithFactoryNamesAreIsUnchecked) {
  add_plan();
  for (int host = 0; host < 12; ++host) rename(host, [](int) { return "MT4123 ConnectX6 Mellanox Technologies"; });
  EXPECT_THAT(kinds(), IsEmpty());
  EXPECT_EQ(verdict.unchecked.size(), 1);
}

TEST_F(Causes, AnotherFabricOfTheBaselineIsUncheckedAndNotMissing) {
  add_snapshot({{.via = "mlx5_9:1", .topology = {sim::fat_tree(2, Guid{0x5000})}}});
  EXPECT_THAT(kinds(), IsEmpty());
  EXPECT_THAT(gaps(), ElementsAre(HasSubstr("mlx5_9:1")));
}

TEST_F(Causes, AdviceNamesAPortByGuidAndClearsOnlyItsOwnCounters) {
  add(rail(0, 1), Counter::symbol_errors, 500);
  check();
  EXPECT_THAT(verdict.findings.at(0).advice,
              HasSubstr(fmt::format("perfquery -R {} 2 0x1'", to_string(whole.port(rail(0, 1)).guid))));
}

}  // namespace
}  // namespace ibx::check
