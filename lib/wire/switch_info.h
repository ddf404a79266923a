#pragma once

#include "base/ids.h"
#include "wire/smp_printers.h"

namespace ibx {

// IBA 14.2.5.4
struct SwitchInfo : Block<SwitchInfo, 20> {
  static constexpr uint16_t id = 0x12;
  static constexpr std::string_view attribute_name = "SwitchInfo";

  static constexpr Field<uint16_t> linear_capacity{"LinearFdbCap", 0, 16};
  static constexpr Field<uint16_t> random_capacity{"RandomFdbCap", 16, 16};
  static constexpr Field<uint16_t> multicast_capacity{"McastFdbCap", 32, 16};
  static constexpr Field<Lid> linear_top{"LinearFdbTop", 48, 16};
  static constexpr Field<PortNumber> default_port{"DefPort", 64, 8};
  static constexpr Field<PortNumber> default_multicast_primary_port{"DefMcastPrimPort", 72, 8};
  static constexpr Field<PortNumber> default_multicast_other_port{"DefMcastNotPrimPort", 80, 8};
  static constexpr Field<uint8_t> lifetime{"LifeTime", 88, 5};
  static constexpr Field<bool> state_changed{"StateChange", 93, 1};
  static constexpr Field<uint8_t> optimized_sl_to_vl{"OptSLtoVLMapping", 94, 2};
  static constexpr Field<uint16_t> lids_per_port{"LidsPerPort", 96, 16};
  static constexpr Field<uint16_t> partition_capacity{"PartEnforceCap", 112, 16};
  static constexpr Field<bool> can_enforce_inbound{"InboundPartEnf", 128, 1};
  static constexpr Field<bool> can_enforce_outbound{"OutboundPartEnf", 129, 1};
  static constexpr Field<bool> can_filter_raw_inbound{"FilterRawInbound", 130, 1};
  static constexpr Field<bool> can_filter_raw_outbound{"FilterRawOutbound", 131, 1};
  static constexpr Field<bool> enhanced_port0{"EnhancedPort0", 132, 1};
  static constexpr Field<Lid> multicast_top{"MulticastFDBTop", 144, 16, print_hex};

  static FieldList fields();
};

}  // namespace ibx
