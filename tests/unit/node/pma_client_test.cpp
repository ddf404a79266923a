#include "node/pma_client.h"

#include <gmock/gmock.h>

#include "applets/perfquery/port_selection.h"
#include "support/counter_bench.h"

namespace ibx {
namespace {

using namespace applets::perfquery;
using testing::ElementsAre;
using testing::HasSubstr;

struct PmaClientTest : testing::Test, CounterBench {
  Result<PmaClient> open(std::string_view name = "leaf1-0") { return PmaClient::open(engine, {lid(name)}, 1); }
  Result<PortPlan> plan_for(const PortSelection& selection) {
    PmaClient client = open().value();
    return plan_selection(client, selection);
  }

  static uint64_t shown(const PmaAttribute& attribute, const PmaData& data, std::string_view name) {
    for (const PmaValue& value : shown_values(attribute, data, sim::PerformanceAgent::modern)) {
      if (value.name == name) return value.number.value();
    }
    throw std::out_of_range(std::string(name));
  }
  uint64_t read(const PmaAttribute& attribute, PortNumber number, std::string_view name) {
    return shown(attribute, open().value().read(attribute, number).value(), name);
  }
};

TEST(PortList, TakesListsAndRanges) {
  EXPECT_THAT(parse_port_list("7").value(), ElementsAre(7));
  EXPECT_THAT(parse_port_list("8, 1-3,0x10,").value(), ElementsAre(8, 1, 2, 3, 16));
  for (const char* bad : {"", ",", "one", "256", "3-1", "2-2", "1-", "-1", "1-2-3", "0-255,1"}) {
    EXPECT_FALSE(parse_port_list(bad)) << bad;
  }
}

TEST_F(PmaClientTest, LeavesTheSumToAnAgentThatCanTakeIt) {
  const PortPlan plan = plan_for({{all_ports}, true}).value();
  EXPECT_THAT(plan.ports, ElementsAre(all_ports));
  EXPECT_FALSE(plan.add_up);
}

TEST_F(PmaClientTest, SumsWithoutAllPortSelectAndSticksAtEachWidth) {
  agent().set_capabilities({});
  set("leaf1-0", 1, Counter::rcv_errors, 5);
  set("leaf1-0", 4, Counter::rcv_errors, 6);
  set("leaf1-0", 2, Counter::link_downed, 200);
  set("leaf1-0", 3, Counter::link_downed, 200);
  PmaClient client = open().value();
  EXPECT_THAT(check_selection(client, {{all_ports}}).error().message, HasSubstr("AllPortSelect"));

  const PortPlan plan = plan_selection(client, {{all_ports}, true}).value();
  ASSERT_TRUE(plan.add_up);
  const PmaData sum = client.read_sum(pma::port_counters, plan.ports).value();
  EXPECT_EQ(shown(pma::port_counters, sum, "PortSelect"), all_ports);
  EXPECT_EQ(shown(pma::port_counters, sum, "PortRcvErrors"), 11U);
  EXPECT_EQ(shown(pma::port_counters, sum, "LinkDownedCounter"), 255U);
}

TEST_F(PmaClientTest, LoopsFromPortZeroOnlyWhereThatCounts) {
  for (const bool enhanced : {false, true}) {
    fabric.edit_node(node("leaf1-0")).switch_info.set(SwitchInfo::enhanced_port0, enhanced);
    const PortPlan plan = plan_for({{all_ports}, true, true}).value();
    EXPECT_EQ(plan.ports.front(), enhanced ? 0 : 1);
    EXPECT_EQ(plan.ports.back(), 4);
  }
}

TEST_F(PmaClientTest, AnExtendedResetSparesTheErrorsThatTheMaskLeavesOut) {
  set("leaf1-0", 2, Counter::xmit_data, 1000);
  set("leaf1-0", 2, Counter::symbol_errors, 9);
  ASSERT_TRUE(open().value().reset(pma::extended_counters, 2, 0x1));
  EXPECT_EQ(read(pma::extended_counters, 2, "PortXmitData"), 0U);
  EXPECT_EQ(read(pma::extended_counters, 2, "SymbolErrorCounter"), 9U);
  ASSERT_TRUE(open().value().reset(pma::extended_counters, 2, std::nullopt));
  EXPECT_EQ(read(pma::extended_counters, 2, "SymbolErrorCounter"), 0U);
}

TEST_F(PmaClientTest, AMaskThatNamesNothingSendsNoSet) {
  ASSERT_TRUE(open().value().reset(pma::rcv_error_details, 2, 0x10000));
  EXPECT_EQ(fabric.tally().sets, 0U);
}

TEST_F(PmaClientTest, ALostResetIsReportedAndNotRepeated) {
  PmaClient client = open().value();
  fabric.faults(node("leaf1-0")).drop_next = 1;
  EXPECT_THAT(client.reset(pma::port_counters, 2, std::nullopt).error().message, HasSubstr("cannot reset"));
  EXPECT_EQ(fabric.tally().sets, 1U);
}

TEST_F(PmaClientTest, OutlastsBusyAndFollowsARedirect) {
  set("leaf1-0", 2, Counter::symbol_errors, 9);
  fabric.faults(node("leaf1-0")).busy_next = 3;
  fabric.faults(node("leaf1-0")).redirect = Endpoint{.lid = lid("leaf1-0"), .qp = 77, .qkey = 0x1234};
  EXPECT_EQ(read(pma::port_counters, 2, "SymbolErrorCounter"), 9U);
}

TEST_F(PmaClientTest, TakesOneSampleAtATime) {
  agent().set_rate(port("leaf1-0", 3), Counter::rcv_data, 4000);
  PmaClient client = open().value();
  ASSERT_TRUE(client.start_sample(3, 500'000));
  EXPECT_THAT(client.start_sample(3, 1).error().message, HasSubstr("still taking"));
  loop.run_for(std::chrono::seconds(1));
  EXPECT_EQ(read(pma::samples_result, 3, "Counter1"), 2000U);
}

TEST_F(PmaClientTest, ChoosesTheLayoutOfAPortThatRunsRsFec) {
  CounterBench hdr([] {
    sim::Builder builder;
    const NodeIndex leaf = builder.add_switch("leaf");
    builder.add_host("fast", {leaf, 1}, {4, Speed::hdr});
    builder.add_host("old", {leaf, 2}, {4, Speed::qdr});
    return builder.take();
  }());
  PmaClient client = PmaClient::open(hdr.engine, {hdr.lid("leaf")}, 1).value();
  EXPECT_EQ(client.layout_of(pma::extended_speeds, 1).value(), &pma::extended_speeds_rs_fec);
  EXPECT_EQ(client.layout_of(pma::extended_speeds, 2).value(), &pma::extended_speeds);
}

TEST_F(PmaClientTest, FailuresNameTheNodeAndTheLikelyCause) {
  const std::string who = fmt::format("LID {}", raw(lid("leaf1-0")));
  PmaClient client = open().value();
  EXPECT_THAT(client.read(pma::port_counters, 9).error().message, HasSubstr(who + " port 9"));
  EXPECT_THAT(client.read(pma::port_counters, 9).error().message, HasSubstr("no such port"));

  fabric.set_m_key(port("leaf1-0", 0), 0x5ec, 2);
  EXPECT_THAT(plan_selection(client, {{all_ports}, true, true}).error().message, HasSubstr("M_Key"));

  fabric.silence(node("leaf1-0"));
  EXPECT_THAT(open().error().message, testing::AllOf(HasSubstr(who), HasSubstr("no SM")));
}

}  // namespace
}  // namespace ibx
