#pragma once

#include "base/ids.h"
#include "wire/field_text.h"

namespace ibx {

enum class SmState : uint8_t { not_active = 0, discovering = 1, standby = 2, master = 3 };

// IBA 14.2.5.13
struct SmInfo : Block<SmInfo, 21> {
  static constexpr uint16_t id = 0x20;
  static constexpr std::string_view attribute_name = "SMInfo";

  static constexpr Field<Guid> guid{"SmInfoGuid", 0, 64, print_hex};
  static constexpr Field<> key{"SmInfoKey", 64, 64, print_key};
  static constexpr Field<uint32_t> activity{"SmActivity", 128, 32};
  static constexpr Field<uint8_t> priority{"SmPriority", 160, 4};
  static constexpr Field<SmState> state{"SmState", 164, 4};

  static FieldList fields();
};

}  // namespace ibx
