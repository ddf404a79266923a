// libibmad judges the name, place, width and text of every performance field.
#include <arpa/inet.h>
#include <gmock/gmock.h>
#include <infiniband/mad.h>

#include "base/output.h"
#include "support/libibmad_judge.h"
#include "wire/field_text.h"
#include "wire/pma.h"

namespace ibx {
namespace {

constexpr PmaCapabilities claims_everything{~uint64_t{0}};

// libibmad prints a GID without its colons.
std::string as_bare_digits(const std::string& gid) {
  std::array<uint8_t, 16> bytes{};
  inet_pton(AF_INET6, gid.c_str(), bytes.data());
  return fmt::format("{:016x}{:016x}", read_bits(bytes, 0, 64), read_bits(bytes, 64, 64));
}

std::string pma_text(const PmaAttribute& attribute, Bytes data, PmaCapabilities capabilities = claims_everything) {
  Output out;
  for (const PmaValue& value : shown_values(attribute, PmaData::from(data), capabilities)) {
    dump_line(out, value.name, value.name.ends_with("GID") ? as_bare_digits(value.text) : value.text);
  }
  return out.text();
}

struct JudgedLayout {
  const PmaAttribute* attribute;
  StockDump stock;
  size_t size;  // a little past its last field
};

class PmaLayout : public testing::TestWithParam<JudgedLayout> {};

TEST_P(PmaLayout, IsPrintedAsLibibmadPrintsIt) {
  const JudgedLayout layout = GetParam();
  expect_same_dump(layout.stock, layout.size, [&](Bytes data) { return pma_text(*layout.attribute, data); });
}

const std::array<JudgedLayout, 22> judged_layouts{{
    {&pma::class_port_info, mad_dump_classportinfo, 72},
    {&pma::samples_control, mad_dump_portsamples_control, 84},
    {&pma::samples_result, mad_dump_portsamples_result, 68},
    {&pma::extended_counters, mad_dump_perfcounters_ext, 188},
    {&pma::rcv_error_details, mad_dump_perfcounters_rcv_err, 20},
    {&pma::xmit_discard_details, mad_dump_perfcounters_xmt_disc, 16},
    {&pma::op_rcv_counters, mad_dump_perfcounters_port_op_rcv_counters, 16},
    {&pma::flow_control_counters, mad_dump_perfcounters_port_flow_ctl_counters, 16},
    {&pma::vl_op_packets, mad_dump_perfcounters_port_vl_op_packet, 40},
    {&pma::vl_op_data, mad_dump_perfcounters_port_vl_op_data, 72},
    {&pma::vl_flow_control_errors, mad_dump_perfcounters_port_vl_xmit_flow_ctl_update_errors, 12},
    {&pma::vl_xmit_wait, mad_dump_perfcounters_port_vl_xmit_wait_counters, 40},
    {&pma::extended_speeds, mad_dump_port_ext_speeds_counters, 144},
    {&pma::extended_speeds_rs_fec, mad_dump_port_ext_speeds_counters_rsfec_active, 156},
    {&pma::switch_vl_congestion, mad_dump_perfcounters_sw_port_vl_congestion, 40},
    {&pma::rcv_congestion_control, mad_dump_perfcounters_rcv_con_ctrl, 16},
    {&pma::sl_rcv_fecn, mad_dump_perfcounters_sl_rcv_fecn, 72},
    {&pma::sl_rcv_becn, mad_dump_perfcounters_sl_rcv_becn, 72},
    {&pma::xmit_congestion_control, mad_dump_perfcounters_xmit_con_ctrl, 12},
    {&pma::vl_xmit_time_congestion, mad_dump_perfcounters_vl_xmit_time_cong, 72},
    {&pma::xmit_data_sl, mad_dump_perfcounters_xmt_sl, 72},
    {&pma::rcv_data_sl, mad_dump_perfcounters_rcv_sl, 72},
}};

INSTANTIATE_TEST_SUITE_P(Every, PmaLayout, testing::ValuesIn(judged_layouts), [](const auto& each) {
  const PmaAttribute* attribute = each.param.attribute;
  return std::string(attribute == &pma::extended_speeds_rs_fec ? "RsFec" : attribute->name);
});

// libibmad reads QP1Dropped from the bytes of VL15Dropped, which follow its own.
TEST(PmaAttributes, PortCountersAreAsLibibmadPrintsThemButForItsQp1Dropped) {
  constexpr unsigned qp1_dropped = 160;
  constexpr unsigned vl15_dropped = 176;
  expect_same_dump(mad_dump_perfcounters, 48, [](Bytes data) {
    PmaData as_libibmad_sees_it = PmaData::from(data);
    write_bits(as_libibmad_sees_it.bytes, qp1_dropped, 16, read_bits(data, vl15_dropped, 16));
    return pma_text(pma::port_counters, as_libibmad_sees_it.bytes);
  });
  PmaData data;
  write_bits(data.bytes, qp1_dropped, 16, 7);
  EXPECT_THAT(pma_text(pma::port_counters, data.bytes),
              testing::ContainsRegex("QP1Dropped:\\.+7\nVL15Dropped:\\.+0\n"));
}

TEST(PmaAttributes, HaveLibibmadsIds) {
  const std::vector<std::pair<uint16_t, const PmaAttribute*>> ids{
      {CLASS_PORT_INFO, &pma::class_port_info},
      {IB_GSI_PORT_SAMPLES_CONTROL, &pma::samples_control},
      {IB_GSI_PORT_SAMPLES_RESULT, &pma::samples_result},
      {IB_GSI_PORT_COUNTERS, &pma::port_counters},
      {IB_GSI_PORT_RCV_ERROR_DETAILS, &pma::rcv_error_details},
      {IB_GSI_PORT_XMIT_DISCARD_DETAILS, &pma::xmit_discard_details},
      {IB_GSI_PORT_PORT_OP_RCV_COUNTERS, &pma::op_rcv_counters},
      {IB_GSI_PORT_PORT_FLOW_CTL_COUNTERS, &pma::flow_control_counters},
      {IB_GSI_PORT_PORT_VL_OP_PACKETS, &pma::vl_op_packets},
      {IB_GSI_PORT_PORT_VL_OP_DATA, &pma::vl_op_data},
      {IB_GSI_PORT_PORT_VL_XMIT_FLOW_CTL_UPDATE_ERRORS, &pma::vl_flow_control_errors},
      {IB_GSI_PORT_PORT_VL_XMIT_WAIT_COUNTERS, &pma::vl_xmit_wait},
      {IB_GSI_PORT_COUNTERS_EXT, &pma::extended_counters},
      {IB_GSI_PORT_EXT_SPEEDS_COUNTERS, &pma::extended_speeds},
      {IB_GSI_SW_PORT_VL_CONGESTION, &pma::switch_vl_congestion},
      {IB_GSI_PORT_RCV_CON_CTRL, &pma::rcv_congestion_control},
      {IB_GSI_PORT_SL_RCV_FECN, &pma::sl_rcv_fecn},
      {IB_GSI_PORT_SL_RCV_BECN, &pma::sl_rcv_becn},
      {IB_GSI_PORT_XMIT_CON_CTRL, &pma::xmit_congestion_control},
      {IB_GSI_PORT_VL_XMIT_TIME_CONG, &pma::vl_xmit_time_congestion},
      {IB_GSI_PORT_XMIT_DATA_SL, &pma::xmit_data_sl},
      {IB_GSI_PORT_RCV_DATA_SL, &pma::rcv_data_sl}};
  for (const auto& [id, attribute] : ids) EXPECT_EQ(pma::find(id), attribute) << attribute->name;
}

TEST(PmaAttributes, ResetMasksLieWhereLibibmadReadsThem) {
  PmaData basic = reset_data(pma::port_counters, 7, 0x3'0fff);
  EXPECT_EQ(mad_get_field(basic.bytes.data(), 0, IB_PC_PORT_SELECT_F), 7U);
  EXPECT_EQ(mad_get_field(basic.bytes.data(), 0, IB_PC_COUNTER_SELECT_F), 0x0fffU);
  EXPECT_EQ(mad_get_field(basic.bytes.data(), 0, IB_PC_COUNTER_SELECT2_F), 3U);

  PmaData extended = reset_data(pma::extended_counters, 7, 0x2001'0003);
  EXPECT_EQ(mad_get_field(extended.bytes.data(), 0, IB_PC_EXT_COUNTER_SELECT_F), 3U);
  EXPECT_EQ(mad_get_field(extended.bytes.data(), 0, IB_PC_EXT_COUNTER_SELECT2_F), 0x2001U);

  PmaData speeds = reset_data(pma::extended_speeds, 7, 0x100'0000'0001);
  EXPECT_EQ(mad_get_field64(speeds.bytes.data(), 0, IB_PESC_COUNTER_SELECT_F), 0x100'0000'0001U);
}

TEST(PmaAttributes, AFullResetNamesOnlyWhatTheAgentClaims) {
  EXPECT_EQ(full_reset_mask(pma::port_counters, {}), 0xffffU);
  EXPECT_EQ(full_reset_mask(pma::port_counters, claims_everything), 0x3'ffffU);
  EXPECT_EQ(full_reset_mask(pma::extended_counters, {PmaCapabilities::extended}), 0xffffU);
  EXPECT_EQ(full_reset_mask(pma::extended_counters, claims_everything), 0x3fff'ffffU);
}

TEST(PmaAttributes, FieldsThatAreNotClaimedAreHiddenOrZero) {
  const std::vector<uint8_t> ones(PmaData::size, 0xff);
  EXPECT_THAT(pma_text(pma::port_counters, ones, {}), testing::EndsWith("PortXmitWait:....................0\n"));
  const auto last_name = [&](uint64_t bits) {
    return shown_values(pma::extended_counters, PmaData::from(ones), {bits}).back().name;
  };
  EXPECT_EQ(last_name(PmaCapabilities::extended_without_unicast), "PortRcvPkts");
  EXPECT_EQ(last_name(PmaCapabilities::extended), "PortMulticastRcvPkts");
  EXPECT_EQ(last_name(PmaCapabilities::extended | PmaCapabilities::extended_errors), "QP1Dropped");
}

}  // namespace
}  // namespace ibx
