#include "support/hardware_bench.h"

namespace ibx::check {
namespace {

using namespace std::chrono_literals;
using nvidia::ModulePage;

// Changes a register in every reply that carries it.
template <typename Register>
void edit_replies(HardwareBench& bench, const std::function<void(Register&)>& edit) {
  bench.tamper = [edit](const sim::Delivery& request, Mad& reply) {
    const auto index = nvidia::PortIndex::from(request.mad.get_bytes(nvidia::register_data));
    if constexpr (Register::id == nvidia::pddr_id) {
      if (index.get(nvidia::PortIndex::page) != Register::page) return true;
    }
    if (request.mad.get(Mad::modifier) != Register::id) return true;
    Register read = Register::from(reply.get_bytes(nvidia::register_data));
    edit(read);
    reply.set_bytes(nvidia::register_data, read.bytes);
    return true;
  };
}

TEST(HardwareRules, RawErrorsAndPowerSuppliesRaiseNothing) {
  HardwareBench bench;
  bench.vendor().edit(bench.port("leaf1", 7)).raw_ber = 2e-4;
  edit_replies<nvidia::PowerSupplies>(bench, [](auto& supplies) { supplies.bytes.fill(0x22); });
  EXPECT_THAT(bench.check(), IsEmpty());
  EXPECT_THAT(bench.gaps(), IsEmpty());
  ASSERT_TRUE(bench.criteria.hardware_limits->set("raw_ber=1e-5"));
  EXPECT_THAT(bench.check(),
              ElementsAre(AllOf(StartsWith("marginal_link"), HasSubstr("raw error rate 2e-04, over 1e-05"))));
}

TEST(HardwareRules, AFadingCableIsOneFinding) {
  HardwareBench bench;
  auto& port = bench.vendor().edit(bench.port("leaf1", 7));
  port.symbol_ber = 3e-11;
  port.rx_dbm[2] = -8;
  bench.vendor().edit(bench.port("spine0", 2)).celsius = 85;
  EXPECT_THAT(bench.check(),
              ElementsAre(AllOf(StartsWith("high_error_rate"),
                                HasSubstr("symbol error rate 3e-11, over 1e-12, at \"leaf1\" port 7"),
                                HasSubstr("receive power -8.0 dBm on lane 2, under its limit of -6.0"),
                                HasSubstr("module temperature 85.0 C, over its limit of 80, at \"spine0\" port 2"))));
  ASSERT_TRUE(bench.criteria.hardware_limits->set("symbol_ber=off, module_celsius=90"));
  EXPECT_THAT(bench.check(), ElementsAre(AllOf(StartsWith("module_alarm"), Not(HasSubstr("temperature")))));
}

TEST(HardwareRules, LightOnUnknownLanesIsAGapAndNoAlarm) {
  HardwareBench bench;
  bench.fabric.edit_node(bench.node("leaf1")).info.set(NodeInfo::device_id, sim::device_id::quantum_2);
  bench.vendor().edit(bench.node("leaf1")).maps_ports = false;
  bench.vendor().edit(bench.port("leaf1", 7)).rx_dbm[2] = -20;
  EXPECT_THAT(bench.check(), IsEmpty());
  EXPECT_THAT(bench.gaps(), ElementsAre(HasSubstr("leaf1")));
}

TEST(HardwareRules, AnIntervalShowsWhatTheAverageHides) {
  HardwareBench bench;
  bench.vendor().edit(bench.port("leaf1", 7)).symbol_ber = 1e-13;
  EXPECT_THAT(bench.check(), IsEmpty());
  EXPECT_THAT(bench.check(10s), IsEmpty());  // too few to tell
  EXPECT_THAT(bench.check(3000s), ElementsAre(HasSubstr("recent symbol error rate 1e-13, over 1e-14")));
}

TEST(HardwareRules, ClearedCountersGiveNoRecentRate) {
  HardwareBench bench;
  bench.vendor().edit(bench.port("leaf1", 7)).symbol_ber = 1e-9;
  const Snapshot earlier = bench.read();
  bench.vendor().edit(bench.port("leaf1", 7)).symbol_ber = 0;
  bench.loop.run_for(10s);
  const Snapshot later = bench.read();
  EXPECT_FALSE(facts_of(later, {bench.node_in(later, "leaf1"), 7}, &earlier)->recent);
  EXPECT_EQ(facts_of(later, {bench.node_in(later, "leaf1"), 8}, &earlier)->recent->symbol, 0.0);
}

TEST(HardwareRules, OldChipsAreJudgedByTheirEffectiveErrors) {
  HardwareBench bench;
  auto& port = bench.vendor().edit(bench.port("leaf1", 7));
  port.effective_ber = 1e-10;
  EXPECT_THAT(bench.check(), ElementsAre(StartsWith("marginal_link")));
  bench.tamper = [](const sim::Delivery& request, Mad& reply) {
    if (request.mad.get(Mad::attribute) != nvidia::GeneralInfo::id) return true;
    auto info = nvidia::GeneralInfo::from(reply.get_bytes(nvidia::attribute_data));
    reply.set_bytes(nvidia::attribute_data, info.set(nvidia::GeneralInfo::process, 2).bytes);
    return true;
  };
  EXPECT_THAT(bench.check(),
              ElementsAre(AllOf(StartsWith("high_error_rate"), HasSubstr("effective error rate 1e-10"))));
}

TEST(HardwareRules, WhatAModuleDoesNotMeasureAccusesNobody) {
  HardwareBench bench;
  edit_replies<ModulePage>(bench, [](ModulePage& page) {
    const std::array<uint8_t, 16> zeros{};
    page.set(ModulePage::temperature, 0).set(ModulePage::voltage, 0);
    for (const auto* field : {&ModulePage::rx_power, &ModulePage::tx_power, &ModulePage::bias})
      page.set_bytes(*field, zeros);
  });
  EXPECT_THAT(bench.check(), IsEmpty());
  EXPECT_THAT(bench.facts(bench.read(), "leaf1", 7).module->rx_dbm.values, IsEmpty());
}

TEST(HardwareRules, FindsHeatFansAndMixedFirmware) {
  HardwareBench bench;
  bench.vendor().edit(bench.node("leaf1")).celsius = 107;
  bench.vendor().edit(bench.node("leaf2")).fan_rpm[1] = 0;
  bench.vendor().edit(bench.node("h21")).firmware = {20, 31, 1014};
  EXPECT_THAT(bench.check(), ElementsAre("hot_switch \"leaf1\": its chip is at 107.0 C, over its warning level of 105",
                                         "failed_fan \"leaf2\": fan 1 is too slow, at 0 rpm",
                                         AllOf(StartsWith("mixed_firmware"), HasSubstr("20.31.1014: \"h21 mlx5_0\""))));
}

TEST(HardwareRules, ComparesWithASnapshot) {
  HardwareBench bench;
  bench.take_baseline();
  bench.criteria.baselines.at(0).snapshots.push_back(bench.read());
  EXPECT_THAT(bench.check(), IsEmpty());
  bench.vendor().edit(bench.port("leaf1", 7)).serial = bench.vendor().edit(bench.port("spine0", 2)).serial = "NEW";
  bench.vendor().edit(bench.node("leaf2")).uptime = 90s;
  bench.vendor().edit(bench.node("h21")).uptime = 90s;
  bench.vendor().edit(bench.node("h22")).firmware = {20, 40, 1};
  EXPECT_THAT(bench.check(),
              ElementsAre(StartsWith("restarted_switch \"leaf2\""),
                          AllOf(StartsWith("replaced_cable"), HasSubstr("serial NEW, and was")),
                          StartsWith("changed_firmware \"h22 mlx5_0\": its firmware is 20.40.1, and was 20.39.1002"),
                          StartsWith("mixed_firmware")));
}

TEST(HardwareRules, ANodeThatIgnoresTheClassIsNotCalledHealthy) {
  HardwareBench bench;
  bench.fabric.silence(bench.node("leaf1"), {MadClass::nvidia});
  EXPECT_THAT(bench.check(), IsEmpty());
  EXPECT_THAT(bench.gaps(), ElementsAre(HasSubstr("\"leaf1\": not supported")));
}

TEST(HardwareLimits, RefusesWhatIsNoLimit) {
  for (const std::string_view text :
       {"", "symbol_ber", "symbol=1e-9", "symbol_ber=12", "raw_ber=-1", "raw_ber=nan", "switch_celsius=off"}) {
    EXPECT_FALSE(HardwareLimits().set(text)) << text;
  }
}

}  // namespace
}  // namespace ibx::check
