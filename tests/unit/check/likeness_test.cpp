// What is found with no baseline, by holding hosts, trunks and links to their like.
#include "check/check_bench.h"
#include "formats/fabric_file.h"
#include "formats/importers/topology_reader.h"
#include "formats/snapshot/snapshot_file.h"

namespace ibx::check {
namespace {

// Units "su0" and "su1" of four hosts, "gpu00" to "gpu13". Adapter mlx5_R is on leaf "suU-railR", at the port after
// the host's last digit. Ports 9 and 10 of each leaf lead to "spine0", and 11 and 12 to "spine1".
sim::Builder railed_fabric() {
  sim::Builder builder;
  const std::array spines{builder.add_switch("spine0", 20), builder.add_switch("spine1", 20)};
  for (unsigned number = 0; number < 8; ++number) {
    const NodeIndex leaf = builder.add_switch(fmt::format("su{}-rail{}", number / 4, number % 4), 13);
    for (PortNumber host = 0; host < 4; ++host) {
      builder.add_host(fmt::format("gpu{}{} mlx5_{}", number / 4, host, number % 4),
                       {leaf, static_cast<PortNumber>(host + 1)});
      builder.connect({leaf, static_cast<PortNumber>(9 + host)},
                      {spines.at(host / 2), static_cast<PortNumber>(2 * number + host % 2 + 1)});
    }
  }
  return builder;
}

struct RailBench : CheckBench {
  explicit RailBench(sim::Builder builder = railed_fabric()) : CheckBench(builder.take()) {}

  void set_downs(std::string_view leaf, PortNumber number, uint64_t downs) {
    counters().set(port(leaf, number), Counter::link_downed, downs);
  }
};

constexpr NodeIndex first_rail = 2, nodes_of_a_rail = 5;

TEST(Rails, AFabricInRailsIsHealthyAlsoWithOtherSortsOfHost) {
  sim::Builder builder = railed_fabric();
  builder.add_host("store1 mlx5_0", {first_rail, 5});
  builder.add_host("store1 mlx5_1", {first_rail, 6});
  builder.add_host("gpu99 mlx5_0", {first_rail + nodes_of_a_rail, 5});
  RailBench bench(std::move(builder));
  EXPECT_THAT(bench.check(), IsEmpty());
  EXPECT_THAT(CheckBench(sim::fat_tree(6)).check(), IsEmpty());
}

TEST(Rails, TwoSwappedAdaptersAreOneFinding) {
  RailBench bench;
  bench.recable(bench.port("gpu02 mlx5_2", 1), bench.port("su0-rail3", 3));
  bench.recable(bench.port("gpu02 mlx5_3", 1), bench.port("su0-rail2", 3));
  EXPECT_THAT(bench.check(),
              ElementsAre(StartsWith(R"(wrong_rail "gpu02": mlx5_2 and mlx5_3 are on each other's rails)")));
  bench.take_baseline();
  EXPECT_THAT(bench.check(), IsEmpty());
}

TEST(Rails, OneAdapterAstray) {
  RailBench bench;
  bench.recable(bench.port("gpu02 mlx5_2", 1), bench.port("su0-rail3", 5));
  EXPECT_THAT(bench.check(), ElementsAre(R"(wrong_rail "su0-rail3" port 5 <-> "gpu02 mlx5_2" port 1: on the wrong )"
                                         R"(rail: "su0-rail3" carries mlx5_3 of 4 hosts)"));
}

TEST(Rails, AHostThatLacksAnAdapter) {
  RailBench bench;
  bench.fabric.unlink(bench.port("gpu12 mlx5_1", 1));
  for (const bool reads_down_ports : {true, false}) {
    bench.reads_down_ports = reads_down_ports;
    EXPECT_THAT(bench.check(),
                ElementsAre(AllOf(StartsWith(R"(missing_adapter "gpu12 mlx5_1")"), HasSubstr("su1-rail1"))));
  }
}

TEST(Rails, TheHostsOfADeadLeafAreOneFinding) {
  RailBench bench;
  for (const PortNumber port : {9, 10, 11, 12}) bench.fabric.unlink(bench.port("su1-rail1", port));
  for (const char* kind : {"missing_node", "missing_adapter"}) {
    EXPECT_THAT(bench.check(), ElementsAre(StartsWith(kind)));
    EXPECT_THAT(bench.verdict.findings.at(0).hosts(), ElementsAre("gpu10", "gpu11", "gpu12", "gpu13"));
    bench.reads_down_ports = false;
  }
}

TEST(Rails, WhatIsHungOrUnreadMakesNothingLookShort) {
  for (const char* name : {"gpu12 mlx5_1", "su1-rail1", "spine1"}) {
    for (const sim::Silence& what :
         {sim::Silence{}, sim::Silence{.attribute = NodeDescription::id}, sim::Silence{.attribute = PortInfo::id}}) {
      RailBench bench;
      bench.fabric.silence(bench.node(name), what);
      EXPECT_THAT(bench.check(), testing::Each(StartsWith("silent_node"))) << name;
    }
  }
}

TEST(Rails, AnAdapterThatHasNotBeenNamedIsNotMissing) {
  for (const char* name : {"MT4123 ConnectX6 Mellanox Technologies", "localhost mlx5_1"}) {
    sim::Builder builder = railed_fabric();
    builder.add_host(name, {first_rail + nodes_of_a_rail, 5});
    RailBench bench(std::move(builder));
    bench.reads_down_ports = false;
    bench.fabric.unlink(bench.port("gpu02 mlx5_1", 1));
    EXPECT_THAT(bench.check(), IsEmpty()) << name;
  }
}

TEST(Trunks, OneCableTooFewOrToTheWrongSpine) {
  RailBench bench;
  bench.fabric.unlink(bench.port("su1-rail3", 12));
  EXPECT_THAT(bench.check(), ElementsAre(StartsWith(R"(thin_trunk "su1-rail3" <-> "spine1": 1 cable)")));
  bench.fabric.link(bench.port("su1-rail3", 12), bench.port("spine0", 20));
  EXPECT_THAT(bench.check(), ElementsAre(HasSubstr(R"("su1-rail3" has more cables than usual to "spine0")")));
}

TEST(Trunks, ALeafWithFewerCablesToEverySpineWasBuiltSoUnlessItsPortsCarriedTraffic) {
  RailBench bench;
  for (const PortNumber port : {10, 12}) bench.fabric.unlink(bench.port("su1-rail3", port));
  EXPECT_THAT(bench.check(), ElementsAre(StartsWith("thin_trunk")));
  bench.reads_down_ports = false;
  EXPECT_THAT(bench.check(), IsEmpty());
}

TEST(Reboots, AllLinksOfAHostFallTogetherAndABadCableAlone) {
  RailBench bench;
  for (unsigned rail = 0; rail < 4; ++rail) {
    for (const PortNumber host : {1, 2, 3})
      bench.set_downs(fmt::format("su0-rail{}", rail), host, 40 + 9 * host + rail);
  }
  bench.counters().set(bench.port("su0-rail0", 1), Counter::symbol_errors, 100);
  EXPECT_THAT(bench.check(), ElementsAre(StartsWith(R"(rebooted_hosts "gpu[00-02]")")));
  bench.set_downs("su0-rail2", 2, 2000);
  bench.set_downs("su1-rail0", 1, 45);
  bench.set_downs("su1-rail1", 1, 45);
  EXPECT_THAT(bench.check(), ElementsAre(StartsWith(R"(error_counters "su0-rail2" port 2)"),
                                         StartsWith(R"(error_counters "su1-rail0" port 1)"),
                                         StartsWith(R"(error_counters "su1-rail1" port 1)"),
                                         StartsWith(R"(rebooted_hosts "gpu[00-02]")")));
}

TEST(Reboots, ALoneAdapterForgetsThemButRemembersABadCable) {
  CheckBench bench;
  bench.counters().set(bench.port("leaf1", 1), Counter::link_downed, 60);
  EXPECT_THAT(bench.check(), ElementsAre(StartsWith("rebooted_hosts")));
  bench.criteria.thresholds = Thresholds::parse("LinkDownedCounter=50", "f").value();
  EXPECT_THAT(bench.check(), ElementsAre(StartsWith("error_counters")));
  bench.criteria.thresholds = {};
  bench.counters().set(bench.port("h10", 1), Counter::link_downed, 58);
  EXPECT_THAT(bench.check(), ElementsAre(StartsWith("error_counters")));
}

// A switch with five hosts, two of them at 4xHDR.
Graph mostly_at(LinkRate rate, uint16_t device_id = 0) {
  sim::Builder builder;
  const NodeIndex leaf = builder.add_switch("leaf");
  for (PortNumber port = 1; port <= 5; ++port) {
    const NodeIndex host =
        builder.add_host(fmt::format("h{} mlx5_0", port), {leaf, port}, port <= 2 ? LinkRate{4, Speed::hdr} : rate);
    if (port > 2 && device_id != 0) builder.graph().node(host).info.set(NodeInfo::device_id, device_id);
  }
  return builder.take();
}

TEST(Rates, MostHostsCanBeSlow) {
  EXPECT_THAT(CheckBench(mostly_at({1, Speed::sdr})).check(),
              ElementsAre(StartsWith(
                  "narrow_link the fabric: 3 of the 5 links are at 1xSDR, where 2 links like it run at 4xHDR")));
  EXPECT_THAT(CheckBench(mostly_at({4, Speed::edr})).check(),
              ElementsAre(StartsWith("slow_link the fabric: 3 of the 5 links")));
}

TEST(Rates, SplitPortsAndCheaperAdaptersAreNotSlow) {
  EXPECT_THAT(CheckBench(mostly_at({2, Speed::hdr})).check(), IsEmpty());
  EXPECT_THAT(CheckBench(mostly_at({4, Speed::edr}, 0x1017)).check(), IsEmpty());
}

TEST(Rates, AWholeTierCanBeSlow) {
  CheckBench three_tiers(sim::fat_tree(4));
  const Graph& graph = three_tiers.fabric.graph();
  for (const Link& link : graph.links()) {
    const auto is_core = [&](PortRef end) { return graph.node(end.node).description.text().starts_with("core"); };
    if (is_core(link.a) || is_core(link.b)) three_tiers.degrade(link.a, "1xSDR");
  }
  EXPECT_THAT(three_tiers.check(), AllOf(testing::SizeIs(4), testing::Each(StartsWith(R"(narrow_link "core)"))));

  CheckBench two_tiers;
  for (const char* spine : {"spine0", "spine1"}) {
    for (const PortNumber port : {1, 2, 3}) two_tiers.degrade(two_tiers.port(spine, port), "4xSDR");
  }
  EXPECT_THAT(two_tiers.check(), AllOf(testing::SizeIs(2), testing::Each(HasSubstr("such devices run at 4xEDR"))));
}

TEST(Rates, EveryPlaneOfASimulatedFileHasItsSpeed) {
  std::string text;
  for (const unsigned plane : {1, 2}) {
    text += fmt::format("Switch 2 \"s{0}\"\n[1] \"h\"[{0}](2c90300000011) # \"h\" lid 3 1xXDR\n\n", plane);
  }
  text += "Ca 2 \"h\"\n";
  for (const unsigned plane : {1, 2}) {
    text += fmt::format("[{0}](2c90300000011) \"s{0}\"[1] # lid 3 lmc 0 \"s{0}\" lid {0} 1xXDR\n", plane);
  }
  const Graph graph = parse_topology(text, "f", Unstated::invented).value().graph;
  for (const PortNumber plane : {1, 2}) EXPECT_EQ(to_string(graph.node(2).rate(plane)), "1xXDR");
}

TEST(IdlePorts, ADisabledPortAndACableToItselfAreNotices) {
  sim::Builder builder = small_fabric();
  const NodeIndex leaf1 = 7;
  builder.connect({leaf1, 5}, {leaf1, 6});
  CheckBench bench(builder.take());
  bench.fabric.set_physical_state(bench.port("leaf2", 4), PhysicalState::disabled);
  EXPECT_THAT(bench.check(), ElementsAre(R"(disabled_port "leaf2" port 4: disabled)",
                                         StartsWith(R"(looped_cable "leaf1" port 5 <-> "leaf1" port 6)")));
  bench.criteria.baselines = {
      parse_baseline(encode_snapshots({{take_snapshot(bench.engine, {})}}).value(), "then").value()};
  EXPECT_THAT(bench.check(), IsEmpty());
}

TEST(Subnet, EachOverlapOfAnLmcIsToldWhereItIs) {
  CheckBench bench;
  bench.fabric.edit_info(bench.port("h10", 1)).set(PortInfo::lmc, 2);
  bench.fabric.set_lid(bench.port("h10", 1), Lid{64});
  bench.fabric.set_lid(bench.port("h11", 1), Lid{65});
  bench.fabric.set_lid(bench.port("h12", 1), Lid{67});
  EXPECT_THAT(bench.check(), ElementsAre(AllOf(StartsWith("duplicate_lid LID 65: 2 ports"), HasSubstr("h11"),
                                               HasSubstr("has LIDs 64 to 67"), Not(HasSubstr("h12"))),
                                         AllOf(StartsWith("duplicate_lid LID 67: 2 ports"), HasSubstr("h12"))));
}

TEST(Subnet, ManyPortsWithoutALidAreOneFinding) {
  CheckBench bench;
  for (const char* host : {"h10", "h11", "h22"})
    bench.fabric.edit_info(bench.port(host, 1)).set(PortInfo::lid, Lid{0xffff});
  EXPECT_THAT(bench.check(), ElementsAre(AllOf(StartsWith("missing_lid"), HasSubstr("65535"))));
}

TEST(Silence, TheSubnetManagerNamesAHungHostAlsoInAFile) {
  CheckBench bench;
  bench.fabric.silence(bench.node("h21"));
  EXPECT_THAT(bench.check(), ElementsAre(AllOf(StartsWith(R"(silent_node "leaf2" port 2 <-> "h21 mlx5_0" port 1)"),
                                               HasSubstr("the name is the subnet manager's"))));
  const auto bytes = encode_snapshots({{take_snapshot(bench.engine, {bench.criteria.parts()})}}).value();
  EXPECT_EQ(diagnose(decode_snapshots(bytes, "f").value().fabrics.at(0), {}).findings.at(0).message(),
            bench.verdict.findings.at(0).message());
  bench.take_baseline();
  EXPECT_THAT(bench.check(), ElementsAre(AllOf(HasSubstr("h21"), Not(HasSubstr("subnet manager's")))));
}

}  // namespace
}  // namespace ibx::check
