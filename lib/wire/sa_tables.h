#pragma once

#include "wire/sa.h"
#include "wire/smp_tables.h"

// The records that each carry one block of a table in a node.
namespace ibx {

// IBA 15.2.5.4
struct SlToVlRecord : SaRecord<SlToVlRecord, 16> {
  static constexpr uint16_t id = 0x13;
  static constexpr std::string_view attribute_name = "SL2VLTableRecord";

  static constexpr Field<Lid> lid{"lid", 0, 16};
  static constexpr Field<PortNumber> in_port{"in_port", 16, 8};
  static constexpr Field<PortNumber> out_port{"out_port", 24, 8};
  static constexpr Field<SlToVlTable> table{"vls", 64, 64};

  static constexpr auto components = in_wire_order(lid, in_port, out_port);
};

// IBA 15.2.5.6
struct LinearForwardingRecord : SaRecord<LinearForwardingRecord, 72> {
  static constexpr uint16_t id = 0x15;
  static constexpr std::string_view attribute_name = "LFTRecord";

  static constexpr Field<Lid> lid{"lid", 0, 16};
  static constexpr Field<uint16_t> block{"block", 16, 16};
  static constexpr Field<LinearForwardingBlock> table{"ports", 64, 512};

  static constexpr auto components = in_wire_order(lid, block);
};

// IBA 15.2.5.8
struct MulticastForwardingRecord : SaRecord<MulticastForwardingRecord, 72> {
  static constexpr uint16_t id = 0x17;
  static constexpr std::string_view attribute_name = "MFTRecord";
  static constexpr unsigned first_mlid = MulticastForwardingBlock::first_mlid;

  static constexpr Field<Lid> lid{"lid", 0, 16};
  static constexpr Field<uint8_t> position{"position", 16, 4};  // which 16 ports
  static constexpr Field<uint16_t> block{"block", 23, 9};
  static constexpr Field<MulticastForwardingBlock> table{"port_masks", 64, 512};

  static constexpr auto components = in_wire_order(lid, position, block);
};

// IBA 15.2.5.18
struct GuidInfoRecord : SaRecord<GuidInfoRecord, 72> {
  static constexpr uint16_t id = 0x30;
  static constexpr std::string_view attribute_name = "GUIDInfoRecord";

  static constexpr Field<Lid> lid{"lid", 0, 16};
  static constexpr Field<uint8_t> block{"block", 16, 8};
  static constexpr Field<GuidBlock> table{"guids", 64, 512};

  static constexpr auto components = in_wire_order(lid, block);
};

// IBA 15.2.5.11. Only a trusted requester may read it.
struct PKeyTableRecord : SaRecord<PKeyTableRecord, 72> {
  static constexpr uint16_t id = 0x33;
  static constexpr std::string_view attribute_name = "PKeyTableRecord";

  static constexpr Field<Lid> lid{"lid", 0, 16};
  static constexpr Field<uint16_t> block{"block", 16, 16};  // in a reply, see block_number()
  static constexpr Field<PortNumber> port{"port", 32, 8};
  static constexpr Field<PKeyBlock> table{"pkeys", 64, 512};

  static constexpr auto components = in_wire_order(lid, block, port);

  // OpenSM answers in its host's byte order. No port has 256 blocks, so the smaller reading is the right one.
  [[nodiscard]] uint16_t block_number() const {
    const uint16_t as_sent = get(block);
    return std::min(as_sent, static_cast<uint16_t>(as_sent << 8 | as_sent >> 8));
  }
};

// IBA 15.2.5.10
struct VlArbitrationRecord : SaRecord<VlArbitrationRecord, 72> {
  static constexpr uint16_t id = 0x36;
  static constexpr std::string_view attribute_name = "VLArbitrationTableRecord";

  static constexpr Field<Lid> lid{"lid", 0, 16};
  static constexpr Field<PortNumber> port{"port", 16, 8};
  static constexpr Field<uint8_t> block{"block", 24, 8};  // 1 and 2: low priority; 3 and 4: high
  static constexpr Field<VlArbitrationBlock> table{"entries", 64, 512};

  static constexpr auto components = in_wire_order(lid, port, block);
};

}  // namespace ibx
