#pragma once

#include "base/ids.h"
#include "wire/field.h"

namespace ibx {

// One block of a table of equal entries. An index must be below `entries`.
template <typename Self, typename Entry, unsigned Bits, unsigned Count>
struct TableBlock : Block<Self, Bits * Count / 8> {
  static constexpr unsigned entries = Count;

  [[nodiscard]] Entry at(unsigned index) const {
    return static_cast<Entry>(read_bits(this->bytes, index * Bits, Bits));
  }
  void put(unsigned index, Entry entry) { write_bits(this->bytes, index * Bits, Bits, static_cast<uint64_t>(entry)); }
};

// IBA 14.2.5.5. The modifier is the block.
struct GuidBlock : TableBlock<GuidBlock, Guid, 64, 8> {
  static constexpr uint16_t id = 0x14;
  static constexpr std::string_view attribute_name = "GUIDInfo";
};

// IBA 14.2.5.7. Only a switch heeds the port.
struct PKeyBlock : TableBlock<PKeyBlock, uint16_t, 16, 32> {
  static constexpr uint16_t id = 0x16;
  static constexpr std::string_view attribute_name = "PKeyTable";

  static constexpr uint32_t modifier(PortNumber port, unsigned block) { return uint32_t{port} << 16 | block; }
};

// IBA 14.2.5.8: the virtual lane of each service level. Only a switch heeds the ports.
struct SlToVlTable : TableBlock<SlToVlTable, uint8_t, 4, 16> {
  static constexpr uint16_t id = 0x17;
  static constexpr std::string_view attribute_name = "SL2VLTable";

  static constexpr uint32_t modifier(PortNumber in, PortNumber out) { return uint32_t{in} << 8 | out; }
};

// IBA 14.2.5.9. Each priority has two blocks.
struct VlArbitrationBlock : TableBlock<VlArbitrationBlock, uint16_t, 16, 32> {
  static constexpr uint16_t id = 0x18;
  static constexpr std::string_view attribute_name = "VLArbitration";
  static constexpr unsigned first_low_block = 1, first_high_block = 3;

  static constexpr uint32_t modifier(PortNumber port, unsigned block) { return block << 16 | port; }
  [[nodiscard]] uint8_t vl(unsigned index) const { return (at(index) >> 8) & 0xf; }
  [[nodiscard]] uint8_t weight(unsigned index) const { return at(index) & 0xff; }
};

// IBA 14.2.5.10: the way out of a switch for each LID. The modifier is the block.
struct LinearForwardingBlock : TableBlock<LinearForwardingBlock, PortNumber, 8, 64> {
  static constexpr uint16_t id = 0x19;
  static constexpr std::string_view attribute_name = "LinearForwardingTable";
  static constexpr PortNumber no_route = 0xff;
};

// IBA 14.2.5.12: for each multicast LID, a mask of 16 ports. Bit b at position p is port 16p + b.
struct MulticastForwardingBlock : TableBlock<MulticastForwardingBlock, uint16_t, 16, 32> {
  static constexpr uint16_t id = 0x1b;
  static constexpr std::string_view attribute_name = "MulticastForwardingTable";
  static constexpr uint16_t first_mlid = 0xc000, most_mlids = 0x3fff;
  static constexpr unsigned ports_per_mask = 16;

  static constexpr uint32_t modifier(unsigned block, unsigned position) { return position << 28 | block; }
};

// NVIDIA's ARInfo, of which only this bit has a published meaning that can be relied on.
struct AdaptiveRoutingInfo : Block<AdaptiveRoutingInfo, 4> {
  static constexpr uint16_t id = 0xff20;
  static constexpr std::string_view attribute_name = "ARInfo";
  static constexpr uint32_t vendor_id = 0x2c9;
  static constexpr uint16_t first_device_id = 0xc738;  // SwitchX

  static constexpr Field<bool> enabled{"Enabled", 31, 1};
};

}  // namespace ibx
