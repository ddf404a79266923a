// Where each performance field lies. Offsets are in bits from the start of the attribute.
#include "wire/pma.h"

namespace ibx::pma {
namespace {

using Role = PmaField::Role;
using Needs = PmaCapabilities::Bit;

constexpr PmaField counter(Counter which, uint16_t offset, uint16_t width, uint8_t reset_bit,
                           Needs needs = Needs::none) {
  return {{to_string(which), offset, width}, Role::count, reset_bit, 1, which, needs};
}

constexpr PmaField count(std::string_view name, uint16_t offset, uint16_t width, uint8_t reset_bit) {
  return {{name, offset, width}, Role::count, reset_bit};
}

constexpr PmaField counts(uint8_t length, std::string_view name, uint16_t offset, uint16_t width,
                          uint8_t first_reset_bit = 0) {
  return {{name, offset, width}, Role::count, first_reset_bit, length};
}

constexpr PmaField number(const FieldInfo& field, uint8_t row_length = 1) {
  return {field, Role::number, 0, row_length};
}

constexpr PmaField code(const FieldInfo& field, uint8_t row_length = 1) { return {field, Role::code, 0, row_length}; }

// Under libibmad's spelling of its name.
constexpr FieldInfo spelt(std::string_view name, const FieldInfo& field) { return {name, field.offset, field.width}; }

constexpr PmaField port_select = number(PmaData::port_select);
constexpr PmaField counter_select{PmaData::counter_select, Role::reset_mask};

// Most attributes are the two selects and then their counts.
template <typename... Fields>
constexpr auto group(const Fields&... fields) {
  return std::array{port_select, counter_select, fields...};
}

constexpr auto port_counters_fields = group(                         //
    counter(Counter::symbol_errors, 32, 16, 0),                      //
    counter(Counter::link_error_recoveries, 48, 8, 1),               //
    counter(Counter::link_downed, 56, 8, 2),                         //
    counter(Counter::rcv_errors, 64, 16, 3),                         //
    counter(Counter::rcv_remote_physical_errors, 80, 16, 4),         //
    counter(Counter::rcv_switch_relay_errors, 96, 16, 5),            //
    counter(Counter::xmit_discards, 112, 16, 6),                     //
    counter(Counter::xmit_constraint_errors, 128, 8, 7),             //
    counter(Counter::rcv_constraint_errors, 136, 8, 8),              //
    PmaField{{"CounterSelect2", 144, 8}, Role::reset_mask, 16},      //
    counter(Counter::local_link_integrity_errors, 152, 4, 9),        //
    counter(Counter::excessive_buffer_overruns, 156, 4, 10),         //
    counter(Counter::qp1_dropped, 160, 16, 17, Needs::qp1_dropped),  //
    counter(Counter::vl15_dropped, 176, 16, 11),                     //
    counter(Counter::xmit_data, 192, 32, 12),                        //
    counter(Counter::rcv_data, 224, 32, 13),                         //
    counter(Counter::xmit_packets, 256, 32, 14),                     //
    counter(Counter::rcv_packets, 288, 32, 15),                      //
    counter(Counter::xmit_wait, 320, 32, 16, Needs::xmit_wait));

constexpr auto extended_fields = group(          //
    counter(Counter::xmit_data, 64, 64, 0),      //
    counter(Counter::rcv_data, 128, 64, 1),      //
    counter(Counter::xmit_packets, 192, 64, 2),  //
    counter(Counter::rcv_packets, 256, 64, 3),   //
    counter(Counter::unicast_xmit_packets, 320, 64, 4, Needs::extended),
    counter(Counter::unicast_rcv_packets, 384, 64, 5, Needs::extended),
    counter(Counter::multicast_xmit_packets, 448, 64, 6, Needs::extended),
    counter(Counter::multicast_rcv_packets, 512, 64, 7, Needs::extended),
    PmaField{{"CounterSelect2", 32, 32}, Role::reset_mask, 16, 1, std::nullopt, Needs::extended_errors},
    counter(Counter::symbol_errors, 576, 64, 16, Needs::extended_errors),
    counter(Counter::link_error_recoveries, 640, 64, 17, Needs::extended_errors),
    counter(Counter::link_downed, 704, 64, 18, Needs::extended_errors),
    counter(Counter::rcv_errors, 768, 64, 19, Needs::extended_errors),
    counter(Counter::rcv_remote_physical_errors, 832, 64, 20, Needs::extended_errors),
    counter(Counter::rcv_switch_relay_errors, 896, 64, 21, Needs::extended_errors),
    counter(Counter::xmit_discards, 960, 64, 22, Needs::extended_errors),
    counter(Counter::xmit_constraint_errors, 1024, 64, 23, Needs::extended_errors),
    counter(Counter::rcv_constraint_errors, 1088, 64, 24, Needs::extended_errors),
    counter(Counter::local_link_integrity_errors, 1152, 64, 25, Needs::extended_errors),
    counter(Counter::excessive_buffer_overruns, 1216, 64, 26, Needs::extended_errors),
    counter(Counter::vl15_dropped, 1280, 64, 27, Needs::extended_errors),
    counter(Counter::xmit_wait, 1344, 64, 28, Needs::extended_errors),
    counter(Counter::qp1_dropped, 1408, 64, 29, Needs::extended_errors));

constexpr auto rcv_error_fields = group(                   //
    counter(Counter::local_physical_errors, 32, 16, 0),    //
    counter(Counter::malformed_packet_errors, 48, 16, 1),  //
    counter(Counter::buffer_overrun_errors, 64, 16, 2),    //
    counter(Counter::dlid_mapping_errors, 80, 16, 3),      //
    counter(Counter::vl_mapping_errors, 96, 16, 4),        //
    counter(Counter::looping_errors, 112, 16, 5));

constexpr auto discard_fields = group(                      //
    counter(Counter::inactive_discards, 32, 16, 0),         //
    counter(Counter::neighbor_mtu_discards, 48, 16, 1),     //
    counter(Counter::switch_lifetime_discards, 64, 16, 2),  //
    counter(Counter::head_of_queue_discards, 80, 16, 3));

constexpr auto op_rcv_fields = group(count("PortOpRcvPkts", 32, 32, 0), count("PortOpRcvData", 64, 32, 1));
constexpr auto flow_control_fields = group(count("PortXmitFlowPkts", 32, 32, 0), count("PortRcvFlowPkts", 64, 32, 1));
constexpr auto vl_op_packets_fields = group(counts(16, "PortVLOpPackets", 32, 16));
constexpr auto vl_op_data_fields = group(counts(16, "PortVLOpData", 32, 32));
constexpr auto vl_flow_control_fields = group(counts(16, "PortVLXmitFlowCtlUpdateErrors", 32, 2));
constexpr auto vl_xmit_wait_fields = group(counts(16, "PortVLXmitWait", 32, 16));
constexpr auto switch_vl_congestion_fields = group(counts(16, "SWPortVLCongestion", 32, 16));
constexpr auto rcv_congestion_fields = group(count("PortPktRcvFECN", 32, 32, 0), count("PortPktRcvBECN", 64, 32, 1));
constexpr auto sl_rcv_fecn_fields = group(counts(16, "PortSLRcvFECN", 32, 32));
constexpr auto sl_rcv_becn_fields = group(counts(16, "PortSLRcvBECN", 32, 32));
constexpr auto xmit_congestion_fields = group(count("PortXmitTimeCong", 32, 32, 0));
constexpr auto vl_xmit_time_fields = group(counts(15, "PortVLXmitTimeCong", 32, 32));
constexpr auto xmit_data_sl_fields = group(counts(16, "XmtDataSL", 32, 32));
constexpr auto rcv_data_sl_fields = group(counts(16, "RcvDataSL", 32, 32));

template <typename... Fields>
constexpr auto speeds_group(const Fields&... fields) {
  return std::array{port_select, PmaField{{"CounterSelect", 64, 64}, Role::reset_mask},
                    count("SyncHeaderErrorCounter", 128, 16, 0), count("UnknownBlockCounter", 144, 16, 1), fields...};
}

constexpr auto speeds_fields = speeds_group(                //
    counts(12, "ErrorDetectionCounterLane", 160, 16, 2),    //
    counts(12, "FECCorrectableBlockCtrLane", 352, 32, 14),  //
    counts(12, "FECUncorrectableBlockCtrLane", 736, 32, 26));

constexpr auto rs_fec_fields = speeds_group(                 //
    counts(12, "FECCorrectableSymbolCtrLane", 352, 32, 14),  //
    count("PortFECCorrectableBlockCtr", 1120, 32, 38),       //
    count("PortFECUncorrectableBlockCtr", 1152, 32, 39),     //
    count("PortFECCorrectedSymbolCtr", 1184, 32, 40));

constexpr std::array samples_control_fields{
    code({"OpCode", 0, 8}),
    port_select,
    code(PmaData::tick),
    number(PmaData::counter_width),
    code({"CounterMask0", 34, 3}),
    code({"CounterMasks1to9", 37, 27}),
    code({"CounterMasks10to14", 65, 15}),
    number({"SampleMechanisms", 80, 8}),
    number(PmaData::control_status),
    code({"OptionMask", 96, 64}),
    code({"VendorMask", 160, 64}),
    number(PmaData::sample_start),
    number(PmaData::sample_interval),
    code(PmaData::control_tag),
    code(PmaData::first_sample_select, max_samples),
    code({"SamplesOnlyOptionMask", 576, 64}),
};

constexpr std::array samples_result_fields{code(PmaData::result_tag), code(PmaData::result_status),
                                           number(PmaData::first_sample, max_samples)};

constexpr std::array class_port_info_fields{
    number(ClassPortInfo::base_version),
    number(ClassPortInfo::class_version),
    code(ClassPortInfo::capability_mask),
    code(ClassPortInfo::capability_mask2),
    number(spelt("RespTimeVal", ClassPortInfo::response_time)),
    PmaField{ClassPortInfo::redirect_gid, Role::gid},
    code(ClassPortInfo::redirect_traffic_class),
    number(ClassPortInfo::redirect_sl),
    code(ClassPortInfo::redirect_flow_label),
    number(ClassPortInfo::redirect_lid),
    code(spelt("RedirectPKey", ClassPortInfo::redirect_pkey)),
    code(ClassPortInfo::redirect_qp),
    code(spelt("RedirectQKey", ClassPortInfo::redirect_qkey)),
    PmaField{ClassPortInfo::trap_gid, Role::gid},
    code(ClassPortInfo::trap_traffic_class),
    number(ClassPortInfo::trap_sl),
    code(ClassPortInfo::trap_flow_label),
    number(ClassPortInfo::trap_lid),
    code(spelt("TrapPKey", ClassPortInfo::trap_pkey)),
    number(ClassPortInfo::trap_hop_limit),
    code(ClassPortInfo::trap_qp),
    code(spelt("TrapQKey", ClassPortInfo::trap_qkey)),
};

}  // namespace

const PmaAttribute class_port_info{ClassPortInfo::id, "ClassPortInfo", class_port_info_fields};
const PmaAttribute samples_control{0x10, "PortSamplesControl", samples_control_fields};
const PmaAttribute samples_result{0x11, "PortSamplesResult", samples_result_fields};
const PmaAttribute port_counters{0x12, "PortCounters", port_counters_fields};
const PmaAttribute rcv_error_details{0x15, "PortRcvErrorDetails", rcv_error_fields};
const PmaAttribute xmit_discard_details{0x16, "PortXmitDiscardDetails", discard_fields};
const PmaAttribute op_rcv_counters{0x17, "PortOpRcvCounters", op_rcv_fields};
const PmaAttribute flow_control_counters{0x18, "PortFlowCtlCounters", flow_control_fields};
const PmaAttribute vl_op_packets{0x19, "PortVLOpPackets", vl_op_packets_fields};
const PmaAttribute vl_op_data{0x1a, "PortVLOpData", vl_op_data_fields};
const PmaAttribute vl_flow_control_errors{0x1b, "PortVLXmitFlowCtlUpdateErrors", vl_flow_control_fields};
const PmaAttribute vl_xmit_wait{0x1c, "PortVLXmitWaitCounters", vl_xmit_wait_fields};
const PmaAttribute extended_counters{0x1d, "PortCountersExtended", extended_fields};
const PmaAttribute extended_speeds{0x1f, "PortExtendedSpeedsCounters", speeds_fields};
const PmaAttribute extended_speeds_rs_fec{0x1f, "PortExtendedSpeedsCounters with RS-FEC Active", rs_fec_fields};
const PmaAttribute switch_vl_congestion{0x30, "SwPortVLCongestion", switch_vl_congestion_fields};
const PmaAttribute rcv_congestion_control{0x31, "PortRcvConCtrl", rcv_congestion_fields};
const PmaAttribute sl_rcv_fecn{0x32, "PortSLRcvFECN", sl_rcv_fecn_fields};
const PmaAttribute sl_rcv_becn{0x33, "PortSLRcvBECN", sl_rcv_becn_fields};
const PmaAttribute xmit_congestion_control{0x34, "PortXmitConCtrl", xmit_congestion_fields};
const PmaAttribute vl_xmit_time_congestion{0x35, "PortVLXmitTimeCong", vl_xmit_time_fields};
const PmaAttribute xmit_data_sl{0x36, "PortXmitDataSL", xmit_data_sl_fields};
const PmaAttribute rcv_data_sl{0x37, "PortRcvDataSL", rcv_data_sl_fields};

const PmaAttribute* find(uint16_t id) {
  for (const PmaAttribute* attribute : {&extended_counters,
                                        &port_counters,
                                        &class_port_info,
                                        &samples_control,
                                        &samples_result,
                                        &rcv_error_details,
                                        &xmit_discard_details,
                                        &op_rcv_counters,
                                        &flow_control_counters,
                                        &vl_op_packets,
                                        &vl_op_data,
                                        &vl_flow_control_errors,
                                        &vl_xmit_wait,
                                        &extended_speeds,
                                        &switch_vl_congestion,
                                        &rcv_congestion_control,
                                        &sl_rcv_fecn,
                                        &sl_rcv_becn,
                                        &xmit_congestion_control,
                                        &vl_xmit_time_congestion,
                                        &xmit_data_sl,
                                        &rcv_data_sl}) {
    if (attribute->id == id) return attribute;
  }
  return nullptr;
}

}  // namespace ibx::pma
