#include <gmock/gmock.h>
#include <infiniband/mad.h>

#include "applets/smpquery/operations.h"
#include "sim/management_agent.h"
#include "support/libibmad_judge.h"
#include "support/sim_bench.h"

// What ibsim cannot show. tests/interop/test_smpquery.py has the rest.
namespace ibx::applets::smpquery {
namespace {

using testing::HasSubstr;
using testing::Not;

struct SmpQueryTest : testing::Test, SimBench {
  // The text, or the error.
  std::string ask(std::string_view attribute, PortNumber number, std::optional<SmpAddress> address = {}) {
    Output out;
    const NodeNameMap names;
    Query query{.reader = {engine, address.value_or(SmpAddress::by_lid(lid("leaf0-0")))},
                .port = number,
                .names = [&names]() -> const NodeNameMap& { return names; },
                .out = out};
    const Result<> done = find_operation(attribute)->run(query);
    return done ? out.text() : done.error().message;
  }
  // Has every block of this attribute hold `data`.
  void answer_with(uint16_t attribute, const sim::SmpData& data) {
    fabric.faults().tamper = [=](const sim::Delivery& request, sim::Message& reply) {
      if (request.mad.get(Mad::attribute) != attribute) return true;
      reply = sim::message_of(sim::response_to(request.mad).set_bytes(Mad::smp_data, data));
      return true;
    };
  }
  static sim::SmpData varied_bytes() {
    sim::SmpData data;
    for (size_t i = 0; i < data.size(); ++i) data[i] = static_cast<uint8_t>(i * 37 + 5);
    return data;
  }
};

TEST_F(SmpQueryTest, SlToVlRowsAgreeWithLibibmad) {
  answer_with(SlToVlTable::id, varied_bytes());
  EXPECT_THAT(ask("sl2vl", 2),
              testing::EndsWith("ports: in  4, out  2: " + stock_dump(mad_dump_sltovl, varied_bytes())));
}

TEST_F(SmpQueryTest, ArbitrationOverTwoBlocksAgreesWithLibibmad) {
  const sim::SmpData data = varied_bytes();
  answer_with(VlArbitrationBlock::id, data);
  fabric.edit_info(port("leaf0-0", 1))
      .set(PortInfo::vl_arbitration_low_capacity, 40)
      .set(PortInfo::vl_arbitration_high_capacity, 0);
  EXPECT_THAT(ask("vlarb", 1), testing::EndsWith("LowCap 40 HighCap 0\n# Low priority VL Arbitration Table:" +
                                                 stock_dump(mad_dump_vlarbitration, data) +
                                                 stock_dump(mad_dump_vlarbitration, Bytes(data).first(16))));
}

TEST_F(SmpQueryTest, AnImpossibleArbitrationCapacityIsCutToTwoBlocks) {
  answer_with(VlArbitrationBlock::id, varied_bytes());
  fabric.edit_info(port("leaf0-0", 1)).set(PortInfo::vl_arbitration_low_capacity, 255);
  SmpReader reader(engine, SmpAddress::by_lid(lid("leaf0-0")));
  EXPECT_EQ(reader.vl_arbitration(1).value()->low.size(), 64);
}

TEST_F(SmpQueryTest, AnEnhancedPortZeroHasArbitration) {
  EXPECT_THAT(ask("vlarb", 0), HasSubstr("No VLArbitration tables (BSP0)"));
  fabric.edit_node(node("leaf0-0")).switch_info.set(SwitchInfo::enhanced_port0, true);
  EXPECT_THAT(ask("vlarb", 0), HasSubstr("port 0 LowCap 8 HighCap 8"));
}

TEST_F(SmpQueryTest, PKeysArePrintedInWholeRows) {
  fabric.edit_node(node("leaf0-0")).switch_info.set(SwitchInfo::partition_capacity, 33);
  sim::set_pkeys(fabric, port("leaf0-0", 2), std::vector<uint16_t>(33, 0x8001));
  EXPECT_THAT(ask("pkeys", 2), testing::EndsWith("  32: 0x8001 0x0000 0x0000 0x0000 0x0000 0x0000 0x0000 0x0000\n"
                                                 "33 pkeys capacity for this port\n"));
}

TEST_F(SmpQueryTest, PortInfoExtendedDependsOnPortZerosCapabilities) {
  EXPECT_THAT(ask("pie", 1), HasSubstr("FECModeActive:...................2\n"));
  fabric.edit_info(port("leaf0-0", 0)).set(PortInfo::capability_mask2, 0);
  EXPECT_THAT(ask("pie", 1), HasSubstr("does not support PortInfoExtended"));
}

TEST_F(SmpQueryTest, XdrLinesAppearOnlyOnXdrPorts) {
  EXPECT_THAT(ask("pi", 1), Not(HasSubstr("Active2")));
  store_rate({4, Speed::xdr}, fabric.edit_info(port("leaf0-0", 1)), fabric.edit_info(port("leaf0-0", 0)));
  EXPECT_THAT(ask("pi", 1), HasSubstr("LinkSpeedExtActive2:.............212.5 Gbps\n"));
}

TEST_F(SmpQueryTest, FollowsACombinedRoute) {
  const auto address = SmpAddress::combined(engine.port().lid, lid("leaf3-1"), parse_route("0,2").value());
  EXPECT_EQ(ask("nd", 0, address), "Node Description:................node00015 mlx5_0\n");
}

TEST_F(SmpQueryTest, ATimeoutNamesWhoWasAskedAndTheKey) {
  fabric.set_m_key(port("leaf0-0", 0), 9, 2);
  EXPECT_THAT(ask("ni", 0),
              testing::AllOf(HasSubstr(fmt::format("NodeInfo at LID {}", raw(lid("leaf0-0")))), HasSubstr("M_Key")));
}

}  // namespace
}  // namespace ibx::applets::smpquery
