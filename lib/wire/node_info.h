#pragma once

#include "base/ids.h"
#include "wire/smp_printers.h"

namespace ibx {

enum class NodeType : uint8_t { adapter = 1, switch_node = 2, router = 3 };

// IBA 14.2.5.2
struct NodeDescription : Block<NodeDescription, 64> {
  static constexpr uint16_t id = 0x10;
  static constexpr std::string_view attribute_name = "NodeDescription";

  // Any bytes that the node chose.
  [[nodiscard]] std::string_view text() const { return text_in(bytes); }
};

// IBA 14.2.5.3
struct NodeInfo : Block<NodeInfo, 40> {
  static constexpr uint16_t id = 0x11;
  static constexpr std::string_view attribute_name = "NodeInfo";

  static constexpr Field<uint8_t> base_version{"BaseVers", 0, 8};
  static constexpr Field<uint8_t> class_version{"ClassVers", 8, 8};
  static constexpr Field<NodeType> type{"NodeType", 16, 8, print_node_type};
  static constexpr Field<PortNumber> port_count{"NumPorts", 24, 8};
  static constexpr Field<Guid> system_guid{"SystemGuid", 32, 64, print_hex};
  static constexpr Field<Guid> guid{"Guid", 96, 64, print_hex};
  static constexpr Field<Guid> port_guid{"PortGuid", 160, 64, print_hex};
  static constexpr Field<uint16_t> partition_capacity{"PartCap", 224, 16};
  static constexpr Field<uint16_t> device_id{"DevId", 240, 16, print_hex};
  static constexpr Field<uint32_t> revision{"Revision", 256, 32, print_hex};
  static constexpr Field<PortNumber> local_port{"LocalPort", 288, 8};
  static constexpr Field<uint32_t> vendor_id{"VendorId", 296, 24, print_hex};

  static FieldList fields();
};

}  // namespace ibx
