#pragma once

#include "base/ids.h"
#include "wire/field.h"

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
inline constexpr uint16_t mask2_extended_speeds2 = 0x800;
}  // namespace port_capability

// IBA 14.2.5.6
struct PortInfo : Block<PortInfo, 64> {
  static constexpr uint16_t id = 0x15;
  static constexpr std::string_view attribute_name = "PortInfo";

  static constexpr Field<> m_key{"Mkey", 0, 64};
  static constexpr Field<> gid_prefix{"GidPrefix", 64, 64};
  static constexpr Field<Lid> lid{"Lid", 128, 16};
  static constexpr Field<Lid> sm_lid{"SMLid", 144, 16};
  static constexpr Field<uint32_t> capability_mask{"CapMask", 160, 32};
  static constexpr Field<PortNumber> local_port{"LocalPort", 224, 8};
  static constexpr Field<uint8_t> width_enabled{"LinkWidthEnabled", 232, 8};
  static constexpr Field<uint8_t> width_supported{"LinkWidthSupported", 240, 8};
  static constexpr Field<uint8_t> width_active{"LinkWidthActive", 248, 8};
  static constexpr Field<uint8_t> speed_supported{"LinkSpeedSupported", 256, 4};
  static constexpr Field<PortState> state{"LinkState", 260, 4};
  static constexpr Field<PhysicalState> physical_state{"PhysLinkState", 264, 4};
  static constexpr Field<uint8_t> lmc{"LMC", 277, 3};
  static constexpr Field<uint8_t> speed_active{"LinkSpeedActive", 280, 4};
  static constexpr Field<uint8_t> speed_enabled{"LinkSpeedEnabled", 284, 4};
  static constexpr Field<uint8_t> sm_sl{"SMSL", 292, 4};
  static constexpr Field<uint8_t> vl_capacity{"VLCap", 296, 4};
  static constexpr Field<uint8_t> extended_speed2_active{"LinkSpeedExtActive2", 449, 2};
  static constexpr Field<uint8_t> extended_speed2_supported{"LinkSpeedExtSupported2", 451, 2};
  static constexpr Field<uint8_t> extended_speed2_enabled{"LinkSpeedExtEnabled2", 453, 3};
  static constexpr Field<uint16_t> capability_mask2{"CapabilityMask2", 480, 16};
  static constexpr Field<uint8_t> extended_speed_active{"LinkSpeedExtActive", 496, 4};
  static constexpr Field<uint8_t> extended_speed_supported{"LinkSpeedExtSupported", 500, 4};
  static constexpr Field<uint8_t> extended_speed_enabled{"LinkSpeedExtEnabled", 507, 5};
};

// Mellanox's vendor attribute, the only place where FDR10 differs from QDR.
struct MlnxExtendedPortInfo : Block<MlnxExtendedPortInfo, 64> {
  static constexpr uint16_t id = 0xff90;
  static constexpr std::string_view attribute_name = "MlnxExtPortInfo";
  static constexpr uint8_t fdr10 = 0x01;

  static constexpr Field<uint8_t> speed_supported{"LinkSpeedSupported", 56, 8};
  static constexpr Field<uint8_t> speed_enabled{"LinkSpeedEnabled", 88, 8};
  static constexpr Field<uint8_t> speed_active{"LinkSpeedActive", 120, 8};
};

}  // namespace ibx
