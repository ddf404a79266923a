#pragma once

#include "wire/field.h"

namespace ibx {

// IBA 14.2.5.4
struct SwitchInfo : Block<SwitchInfo, 20> {
  static constexpr uint16_t id = 0x12;
  static constexpr std::string_view attribute_name = "SwitchInfo";

  static constexpr Field<bool> enhanced_port0{"EnhancedPort0", 132, 1};
};

}  // namespace ibx
