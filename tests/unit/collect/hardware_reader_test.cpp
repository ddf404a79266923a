#include <random>

#include "formats/snapshot/snapshot_file.h"
#include "sim/xdr.h"
#include "support/hardware_bench.h"
#include "support/hardware_reports.h"

namespace ibx::check {
namespace {

using namespace std::chrono_literals;

TEST(HardwareReader, SendsNoVendorMadUnlessAsked) {
  HardwareBench bench;
  EXPECT_FALSE(take_snapshot(bench.engine, {Parts::all()}).hardware);
  bench.criteria.hardware_limits.reset();
  bench.check();
  EXPECT_THAT(bench.asked, IsEmpty());
}

TEST(HardwareReader, SendsOnlyGetsThatHoldNothingButAnIndex) {
  HardwareBench bench;
  bench.vendor().edit(bench.node("leaf1")).takes_infiniband_numbers = false;
  read_hardware(bench.engine, bench.fabric.graph(), {.parts = HardwareParts::all(), .details = true});
  ASSERT_GT(bench.asked.size(), 7 * HardwareBench::ports);
  for (const auto& [node, mad] : bench.asked) {
    EXPECT_EQ(mad.get(Mad::method), Method::get);
    EXPECT_THAT(mad.get(Mad::attribute), testing::AnyOf(0x17, 0x51));
    const Bytes data = mad.get_bytes(nvidia::register_data);
    EXPECT_EQ(data[4] & 0x80, 0);  // PPCNT's clr
    EXPECT_EQ(std::count(data.begin() + 8, data.end(), 0), nvidia::block_size - 8);
  }
}

TEST(HardwareReader, GivesASlowNodeOneRequestAtATime) {
  HardwareBench bench;
  const NodeIndex slow = bench.node("leaf1");
  bench.fabric.faults(slow).delay = 300ms;
  std::vector<TimePoint> times;
  bench.tamper = [&](const sim::Delivery& request, Mad&) {
    if (request.at.node == slow) times.push_back(bench.loop.now());
    return true;
  };
  EXPECT_THAT(read_hardware(bench.engine, bench.fabric.graph(), {HardwareParts::all()}).failures, IsEmpty());
  ASSERT_GT(times.size(), 18U);
  for (size_t i = 1; i < times.size(); ++i) EXPECT_GE(times[i] - times[i - 1], 300ms);
}

TEST(HardwareReader, CostsOneMadAPortForRatesTwoForModulesAndOneForLanes) {
  HardwareBench bench;
  constexpr size_t nodes_with_optics = 5, optical_ports = 12;
  const PortMaps maps = read_hardware(bench.engine, bench.fabric.graph(), {{.error_rates = true}}).port_maps;
  const auto mads_for = [&](const HardwareParts& parts) {
    bench.asked.clear();
    read_hardware(bench.engine, bench.fabric.graph(), {.parts = parts, .port_maps = maps});
    return bench.asked.size() - HardwareBench::nodes;
  };
  EXPECT_EQ(mads_for({.error_rates = true}), HardwareBench::ports);
  EXPECT_EQ(mads_for({.modules = true}), 2 * HardwareBench::ports + optical_ports + nodes_with_optics);
}

TEST(HardwareReader, GivesEachPortOfASharedModuleItsOwnLight) {
  for (const uint16_t device : {sim::device_id::quantum_2, sim::device_id::quantum_3}) {
    HardwareBench bench;
    bench.fabric.edit_node(bench.node("leaf1")).info.set(NodeInfo::device_id, device);
    bench.vendor().edit(bench.node("leaf1")).takes_infiniband_numbers = false;
    bench.vendor().edit(bench.port("leaf1", 7)).rx_dbm = {-10, -10, -10, -10};
    bench.vendor().edit(bench.port("leaf1", 8)).rx_dbm = {0, 0, 0, 0};
    const Snapshot live = bench.read();
    const Snapshot saved = decode_snapshots(encode_snapshots({&live, 1}).value(), "file").value().fabrics.front();
    for (const Snapshot* snapshot : {&live, &saved}) {
      EXPECT_EQ(bench.facts(*snapshot, "leaf1", 7).module.value().rx_dbm.highest(), -10);
      EXPECT_EQ(bench.facts(*snapshot, "leaf1", 8).module.value().rx_dbm.lowest(), 0);
    }
  }
}

TEST(HardwareReader, LanesThatCannotBeMappedAreUnknown) {
  for (const auto lacking : {&sim::VendorAgent::NodeState::maps_ports, &sim::VendorAgent::NodeState::maps_lanes}) {
    HardwareBench bench;
    bench.fabric.edit_node(bench.node("leaf1")).info.set(NodeInfo::device_id, sim::device_id::quantum_2);
    bench.vendor().edit(bench.node("leaf1")).*lacking = false;
    const Module module = bench.facts(bench.read(), "leaf1", 8).module.value();
    EXPECT_TRUE(module.lanes_unknown);
    EXPECT_THAT(module.rx_dbm.values, IsEmpty());
    EXPECT_TRUE(module.celsius.highest());
  }
}

TEST(HardwareLimits, AnNdrLinkIsHeldToNvidiasLimitsOnceItHasBeenUpLongEnough) {
  struct Case {
    double symbol, effective;
    uint16_t fec;
    Duration counted_for;
    std::optional<Trouble::Kind> expected;
    std::string_view limit;
  };
  constexpr uint16_t plain_rs = 7, with_retransmission = 14;
  using enum Trouble::Kind;
  for (const Case& one : std::initializer_list<Case>{{3e-14, 0, plain_rs, 3h, data_errors},
                                                     {3e-14, 0, plain_rs, 2h, std::nullopt},
                                                     {3e-14, 0, plain_rs, 3h, std::nullopt, "symbol_ber=1e-12"},
                                                     {7e-15, 0, plain_rs, 3h, hidden_errors},
                                                     {0, 3e-14, plain_rs, 3h, data_errors},
                                                     {0, 3e-12, with_retransmission, 3h, std::nullopt},
                                                     {0, 3e-12, with_retransmission, 1h, std::nullopt},
                                                     {0, 7e-12, with_retransmission, 3h, hidden_errors},
                                                     {0, 2e-11, with_retransmission, 3h, data_errors}}) {
    sim::Builder builder;
    builder.add_host("h1", {builder.add_switch("leaf1"), 1}, {4, Speed::ndr});
    HardwareBench bench(builder.take());
    sim::VendorAgent::PortState& state = bench.vendor().edit(bench.port("leaf1", 1));
    std::tie(state.symbol_ber, state.effective_ber, state.fec, state.counted_for) =
        std::tie(one.symbol, one.effective, one.fec, one.counted_for);
    HardwareLimits limits;
    ASSERT_TRUE(one.limit.empty() || limits.set(one.limit));
    const std::vector<Trouble> troubles = troubles_of(bench.facts(bench.read(), "leaf1", 1), limits);
    EXPECT_EQ(troubles.empty() ? std::nullopt : std::optional(troubles.front().kind), one.expected)
        << one.symbol << ' ' << one.effective;
  }
}

TEST(CableReport, ThePlanesOfACableAreOneRowAndAChassisHasNone) {
  HardwareBench bench(sim::xdr_graph());
  const PortRef bad = bench.port("MF0;leaf2:Q3400_RA/U3", 73);
  bench.vendor().edit(bad).symbol_ber = 1e-9;
  const Snapshot snapshot = bench.read();
  EXPECT_TRUE(snapshot.complete());
  EXPECT_THAT(describe_unsupported(snapshot, {}), IsEmpty());
  const CableReport report(snapshot, nullptr, {}, {});
  ASSERT_EQ(report.cables().size(), 32U);
  EXPECT_EQ(report.cables().front().ends.size(), 8U);
  EXPECT_EQ(report.cables().front().near, (PortRef{bench.node_in(snapshot, "MF0;leaf2:Q3400_RA/U3"), 73}));
}

TEST(HardwareReader, DropsWhatCameFromALidThatMoved) {
  HardwareBench bench;
  const auto lid_of = [&](std::string_view name) { return bench.fabric.graph().node(bench.node(name)).lid(1); };
  const Lid first = lid_of("h10"), second = lid_of("h11");
  bench.tamper = [&](const sim::Delivery&, Mad&) {
    bench.fabric.set_lid(bench.port("h10", 1), second);
    bench.fabric.set_lid(bench.port("h11", 1), first);
    return true;
  };
  const Snapshot snapshot = bench.read();
  EXPECT_EQ(snapshot.hardware->failures.size(), 2U);
  EXPECT_EQ(snapshot.hardware->ports.size(), HardwareBench::ports - 2);
  for (const std::string_view name : {"h10", "h11"}) {
    EXPECT_EQ(snapshot.hardware->find(bench.node_in(snapshot, name)), nullptr);
    EXPECT_EQ(snapshot.hardware->find(PortRef{bench.node_in(snapshot, name), 1}), nullptr);
  }
}

TEST(HardwareReader, NeedsNoInfiniBandNumbersAndFallsBackToWholeDbm) {
  HardwareBench bench;
  bench.vendor().edit(bench.port("leaf1", 7)).rx_dbm = {-3, 0, 1, -9};
  const PortFacts usual = bench.facts(bench.read(), "leaf1", 7);
  for (const std::string_view name : {"leaf1", "h10"}) {
    bench.vendor().edit(bench.node(name)).takes_infiniband_numbers = false;
    bench.vendor().edit(bench.node(name)).gives_microwatts = false;
  }
  const Snapshot snapshot = bench.read();
  EXPECT_TRUE(snapshot.complete());
  EXPECT_EQ(snapshot.hardware->ports.size(), HardwareBench::ports);
  const Module module = bench.facts(snapshot, "leaf1", 7).module.value();
  EXPECT_EQ(module.serial, usual.module->serial);
  EXPECT_THAT(module.rx_dbm.values, ElementsAre(-3, 0, 1, -9));
  EXPECT_THAT(usual.module->rx_dbm.values, testing::Pointwise(testing::DoubleNear(0.02), module.rx_dbm.values));
}

TEST(HardwareReader, NodesWithoutTheClassCostOnlyALineEach) {
  HardwareBench bench;
  bench.fabric.silence(bench.node("h10"), {MadClass::nvidia});
  bench.vendor().edit(bench.node("h11")).offers_registers = false;
  bench.fabric.edit_node(bench.node("h12")).info.set(NodeInfo::vendor_id, 0x1175);
  bench.fabric.edit_node(bench.node("h20")).info.set(NodeInfo::device_id, 0xcf09);
  bench.tamper = [&](const sim::Delivery& request, Mad& reply) {
    if (request.at.node == bench.node("h13")) reply.set(Mad::status_word, mad_status::bad_version);
    return true;
  };
  const Snapshot snapshot =
      take_snapshot(bench.engine, {{.counters = standard_counters, .hardware = HardwareParts::all()}});
  EXPECT_TRUE(snapshot.complete());
  EXPECT_EQ(snapshot.counters->ports.size(), HardwareBench::ports);
  EXPECT_EQ(snapshot.hardware->ports.size(), HardwareBench::ports - 6);  // no cable leads to h20
  EXPECT_THAT(describe_unsupported(snapshot, {}),
              testing::UnorderedElementsAre(StartsWith("\"h10 mlx5_0\": not supported: it does not answer"),
                                            StartsWith("\"h11 mlx5_0\": not supported: its firmware"),
                                            "\"h12 mlx5_0\": not supported: it is not NVIDIA's",
                                            StartsWith("\"h13 mlx5_0\": not supported: it refuses")));
  for (const auto& [name, count] : {std::pair("h11", 1), {"h12", 0}, {"h13", 1}, {"h20", 0}}) {
    EXPECT_EQ(std::ranges::count(bench.asked, bench.node(name), &std::pair<NodeIndex, Mad>::first), count) << name;
  }
}

TEST(HardwareReader, LeavesANodeAloneOnceItFallsSilent) {
  HardwareBench bench;
  int answers = 12;  // GeneralInfo, the map of eight ports, and one port
  bench.tamper = [&](const sim::Delivery& request, Mad&) {
    return request.at.node != bench.node("leaf1") || answers-- > 0;
  };
  const Snapshot snapshot = bench.read();
  EXPECT_EQ(answers, -3);
  ASSERT_EQ(snapshot.failures().size(), 1U);
  EXPECT_EQ(snapshot.failures()[0]->reason, "no answer; the node was asked no more");
  EXPECT_TRUE(bench.facts(snapshot, "leaf1", 1).module);
}

TEST(HardwareReader, NeedsASubnetManager) {
  HardwareBench bench(small_fabric().take(), {.managed = false});
  const Snapshot snapshot = bench.read();
  ASSERT_EQ(snapshot.failures().size(), 1U);
  EXPECT_THAT(snapshot.failures()[0]->reason, HasSubstr("start an SM"));
}

TEST(HardwareReader, TakesEachPortsOwnKey) {
  HardwareBench bench;
  bench.vendor().edit(bench.node("h10")).key = 0xa1;
  bench.vendor().edit(bench.node("leaf1")).key = 7;
  HardwareOptions options{HardwareParts::all(), {.common = 7}};
  const Guid guid = bench.fabric.graph().port(bench.port("h10", 1)).guid;
  ASSERT_TRUE(
      options.keys.add_lines(fmt::format("\xef\xbb\xbf# keys\r\n\r\n{}\t0x00a1 \r\n", to_string(guid)), "keys"));
  EXPECT_EQ(read_hardware(bench.engine, bench.fabric.graph(), options).ports.size(), HardwareBench::ports);
  EXPECT_EQ(options.keys.add_lines("1 2\n3 secret\n", "keys").error().message,
            "keys:2: expected a GUID and a key, both in hex");
}

TEST(HardwareReader, AnyRepliesGiveCleanReportsThatSurviveAFile) {
  for (unsigned seed = 0; seed < 15; ++seed) {
    HardwareBench bench;
    std::mt19937 random(seed);
    bench.tamper = [&](const sim::Delivery&, Mad& reply) {
      for (unsigned edits = 8 * seed; edits > 0; --edits)
        reply.bytes.at(36 + random() % 220) = static_cast<uint8_t>(random());
      if (random() % 30 == 0) reply.set(Mad::status_word, static_cast<uint16_t>(random() % 32));
      return random() % 50 != 0;
    };
    const Snapshot earlier = bench.read(), later = bench.read();
    const std::string text = make_hardware_reports(later, &earlier);
    EXPECT_TRUE(std::ranges::none_of(text, [](char each) { return each >= 0 && each < ' ' && each != '\n'; })) << seed;
    const FabricFile file = decode_snapshots(encode_snapshots({&later, 1}).value(), "file").value();
    EXPECT_EQ(make_hardware_reports(file.fabrics.front(), &earlier), text) << seed;
  }
}

}  // namespace
}  // namespace ibx::check
