#pragma once

#include "base/ids.h"
#include "wire/smp_printers.h"

namespace ibx {

enum class PortState : uint8_t { no_change = 0, down = 1, init = 2, armed = 3, active = 4 };

enum class PhysicalState : uint8_t {
  no_change = 0,
  sleep = 1,
  polling = 2,
  disabled = 3,
  training = 4,
  link_up = 5,
  error_recovery = 6,
  phy_test = 7,
};

namespace port_capability {
inline constexpr uint32_t is_sm = 0x2, sm_disabled = 0x400, extended_speeds = 0x4000, has_mask2 = 0x8000;
inline constexpr uint16_t mask2_port_info_extended = 0x2, mask2_extended_speeds2 = 0x800;
}  // namespace port_capability

// IBA 14.2.5.6
struct PortInfo : Block<PortInfo, 64> {
  static constexpr uint16_t id = 0x15;
  static constexpr std::string_view attribute_name = "PortInfo";

  static constexpr Field<> m_key{"Mkey", 0, 64, print_key};
  static constexpr Field<> gid_prefix{"GidPrefix", 64, 64, print_hex};
  static constexpr Field<Lid> lid{"Lid", 128, 16};
  static constexpr Field<Lid> sm_lid{"SMLid", 144, 16};
  static constexpr Field<uint32_t> capability_mask{"CapMask", 160, 32, print_capabilities};
  static constexpr Field<uint16_t> diagnostic_code{"DiagCode", 192, 16, print_hex};
  static constexpr Field<uint16_t> m_key_lease{"MkeyLeasePeriod", 208, 16};
  static constexpr Field<PortNumber> local_port{"LocalPort", 224, 8};
  static constexpr Field<uint8_t> width_enabled{"LinkWidthEnabled", 232, 8, print_widths};
  static constexpr Field<uint8_t> width_supported{"LinkWidthSupported", 240, 8, print_supported_widths};
  static constexpr Field<uint8_t> width_active{"LinkWidthActive", 248, 8, print_width};
  static constexpr Field<uint8_t> speed_supported{"LinkSpeedSupported", 256, 4, print_speeds};
  static constexpr Field<PortState> state{"LinkState", 260, 4, print_port_state};
  static constexpr Field<PhysicalState> physical_state{"PhysLinkState", 264, 4, print_physical_state};
  static constexpr Field<PhysicalState> link_down_default{"LinkDownDefState", 268, 4, print_link_down_default};
  static constexpr Field<uint8_t> m_key_protection{"ProtectBits", 272, 2};
  static constexpr Field<uint8_t> lmc{"LMC", 277, 3};
  static constexpr Field<uint8_t> speed_active{"LinkSpeedActive", 280, 4, print_speed};
  static constexpr Field<uint8_t> speed_enabled{"LinkSpeedEnabled", 284, 4, print_speeds};
  static constexpr Field<uint8_t> neighbor_mtu{"NeighborMTU", 288, 4, print_mtu};
  static constexpr Field<uint8_t> sm_sl{"SMSL", 292, 4};
  static constexpr Field<uint8_t> vl_capacity{"VLCap", 296, 4, print_vl_capacity};
  static constexpr Field<uint8_t> init_type{"InitType", 300, 4, print_hex};
  static constexpr Field<uint8_t> vl_high_limit{"VLHighLimit", 304, 8};
  static constexpr Field<uint8_t> vl_arbitration_high_capacity{"VLArbHighCap", 312, 8};
  static constexpr Field<uint8_t> vl_arbitration_low_capacity{"VLArbLowCap", 320, 8};
  static constexpr Field<uint8_t> init_reply{"InitReply", 328, 4, print_hex};
  static constexpr Field<uint8_t> mtu_capacity{"MtuCap", 332, 4, print_mtu};
  static constexpr Field<uint8_t> vl_stall_count{"VLStallCount", 336, 3};
  static constexpr Field<uint8_t> head_of_queue_life{"HoqLife", 339, 5};
  static constexpr Field<uint8_t> operational_vls{"OperVLs", 344, 4, print_operational_vls};
  static constexpr Field<bool> enforce_inbound{"PartEnforceInb", 348, 1};
  static constexpr Field<bool> enforce_outbound{"PartEnforceOutb", 349, 1};
  static constexpr Field<bool> filter_raw_inbound{"FilterRawInb", 350, 1};
  static constexpr Field<bool> filter_raw_outbound{"FilterRawOutb", 351, 1};
  static constexpr Field<uint16_t> m_key_violations{"MkeyViolations", 352, 16};
  static constexpr Field<uint16_t> pkey_violations{"PkeyViolations", 368, 16};
  static constexpr Field<uint16_t> qkey_violations{"QkeyViolations", 384, 16};
  static constexpr Field<uint8_t> guid_capacity{"GuidCap", 400, 8};
  static constexpr Field<bool> client_reregister{"ClientReregister", 408, 1};
  static constexpr Field<uint8_t> multicast_trap_suppression{"McastPkeyTrapSuppressionEnabled", 409, 2};
  static constexpr Field<uint8_t> subnet_timeout{"SubnetTimeout", 411, 5};
  static constexpr Field<uint8_t> response_time{"RespTimeVal", 419, 5};
  static constexpr Field<uint8_t> physical_error_threshold{"LocalPhysErr", 424, 4};
  static constexpr Field<uint8_t> overrun_threshold{"OverrunErr", 428, 4};
  static constexpr Field<uint16_t> max_credit_hint{"MaxCreditHint", 432, 16};
  static constexpr Field<uint32_t> round_trip{"RoundTrip", 456, 24};
  static constexpr Field<uint16_t> capability_mask2{"CapabilityMask2", 480, 16, print_capabilities2};
  static constexpr Field<uint8_t> extended_speed_active{"LinkSpeedExtActive", 496, 4, print_extended_speed};
  static constexpr Field<uint8_t> extended_speed_supported{"LinkSpeedExtSupported", 500, 4, print_extended_speeds};
  static constexpr Field<uint8_t> extended_speed_enabled{"LinkSpeedExtEnabled", 507, 5, print_enabled_extended_speeds};
  static constexpr Field<uint8_t> extended_speed2_active{"LinkSpeedExtActive2", 449, 2, print_extended_speed2};
  static constexpr Field<uint8_t> extended_speed2_supported{"LinkSpeedExtSupported2", 451, 2, print_extended_speeds2};
  static constexpr Field<uint8_t> extended_speed2_enabled{"LinkSpeedExtEnabled2", 453, 3, print_extended_speeds2};

  // fields() are those that infiniband-diags 44 prints. xdr_fields() are the three for XDR, which it lacks.
  static FieldList fields();
  static FieldList xdr_fields();
};

// A port's forward error correction.
struct PortInfoExtended : Block<PortInfoExtended, 64> {
  static constexpr uint16_t id = 0x33;
  static constexpr std::string_view attribute_name = "PortInfoExtended";
  static constexpr uint32_t has_fec_modes = 0x1;

  static constexpr Field<uint32_t> capability_mask{"CapMask", 0, 32, print_hex};
  static constexpr Field<uint16_t> fec_active{"FECModeActive", 32, 16};
  static constexpr Field<uint16_t> fdr_fec_supported{"FDRFECModeSupported", 48, 16, print_hex};
  static constexpr Field<uint16_t> fdr_fec_enabled{"FDRFECModeEnabled", 64, 16, print_hex};
  static constexpr Field<uint16_t> edr_fec_supported{"EDRFECModeSupported", 80, 16, print_hex};
  static constexpr Field<uint16_t> edr_fec_enabled{"EDRFECModeEnabled", 96, 16, print_hex};
  static constexpr Field<uint16_t> hdr_fec_supported{"HDRFECModeSupported", 112, 16, print_hex};
  static constexpr Field<uint16_t> hdr_fec_enabled{"HDRFECModeEnabled", 128, 16, print_hex};
  static constexpr Field<uint16_t> ndr_fec_supported{"NDRFECModeSupported", 144, 16, print_hex};
  static constexpr Field<uint16_t> ndr_fec_enabled{"NDRFECModeEnabled", 160, 16, print_hex};

  static FieldList fields();
};

// Mellanox's vendor attribute, the only place where FDR10 differs from QDR.
struct MlnxExtendedPortInfo : Block<MlnxExtendedPortInfo, 64> {
  static constexpr uint16_t id = 0xff90;
  static constexpr std::string_view attribute_name = "MlnxExtPortInfo";
  static constexpr uint8_t fdr10 = 0x01;

  static constexpr Field<uint8_t> state_change_enable{"StateChangeEnable", 24, 8, print_hex};
  static constexpr Field<uint8_t> speed_supported{"LinkSpeedSupported", 56, 8, print_hex};
  static constexpr Field<uint8_t> speed_enabled{"LinkSpeedEnabled", 88, 8, print_hex};
  static constexpr Field<uint8_t> speed_active{"LinkSpeedActive", 120, 8, print_hex};

  static FieldList fields();
};

}  // namespace ibx
