#pragma once

#include "mad/smp.h"
#include "wire/smp_tables.h"

namespace ibx {

// In PortInfo's modifier: the asker knows about extended speeds.
inline constexpr uint32_t knows_extended_speeds = 0x80000000;

struct VlWeight {
  uint8_t vl = 0;
  uint8_t weight = 0;
  friend bool operator==(const VlWeight&, const VlWeight&) = default;
};

struct VlArbitration {
  uint8_t low_capacity = 0, high_capacity = 0;  // as the port claims; a table has at most 64 entries
  std::vector<VlWeight> low, high;
};

// A table as it is read, in whole blocks, so that `entries` may go on past `capacity`.
template <typename Entry>
struct PortTable {
  unsigned capacity = 0;
  std::vector<Entry> entries;
};

struct SlToVlRow {
  PortNumber in = 0, out = 0;
  SlToVlTable table;
};

// Reads the attributes of the node at one address, for one-shot commands: it runs the loop.
// An error says what was asked, of whom, and what may be the cause.
class SmpReader {
 public:
  SmpReader(Engine& engine, const SmpAddress& address) : engine_(engine), address_(address) {}

  template <typename Attribute>
  Result<Attribute> read(uint32_t modifier = 0) {
    const auto attribute = read_attribute<Attribute>(engine_, address_, modifier);
    if (!attribute) return explain(Attribute::attribute_name, attribute.error());
    return *attribute;
  }

  // Away from a switch, port 0 is the one by which the request arrives.
  // The NodeInfo, after checking that the node has this port.
  Result<NodeInfo> node_with_port(PortNumber port);
  // The PortInfo that has a port's capabilities: port 0's on a switch.
  Result<PortInfo> capabilities(const NodeInfo& node, PortNumber port);
  Result<PortInfoExtended> port_info_extended(PortNumber port);
  Result<PortTable<uint16_t>> pkeys(PortNumber port);
  Result<PortTable<Guid>> guids();
  // On a switch, a row for each way in; elsewhere one row.
  Result<std::vector<SlToVlRow>> sl_to_vl(PortNumber out);
  // None for a switch's base port 0, which has no tables.
  Result<std::optional<VlArbitration>> vl_arbitration(PortNumber port);

  [[nodiscard]] const SmpAddress& address() const { return address_; }
  [[nodiscard]] Failed explain(std::string_view asked, const MadFailure& failure) const;

 private:
  template <typename TableBlock, typename Entry>
  Result<PortTable<Entry>> read_table(unsigned capacity, uint32_t first_modifier);
  Result<std::vector<VlWeight>> vl_weights(PortNumber port, unsigned first_block, unsigned capacity);

  Engine& engine_;
  SmpAddress address_;
};

}  // namespace ibx
