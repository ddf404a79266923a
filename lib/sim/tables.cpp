#include "sim/tables.h"

#include "wire/mad.h"
#include "wire/smp_tables.h"

namespace ibx::sim {
namespace {

constexpr unsigned data_vls = 8;

SmpData default_block(const Subnet& subnet, const Subnet::TablePlace& place) {
  if (place.attribute == SlToVlTable::id) {
    SlToVlTable table;
    for (unsigned sl = 0; sl < SlToVlTable::entries; ++sl) table.put(sl, sl % data_vls);
    return data_of(table);
  }
  if (place.attribute == VlArbitrationBlock::id) {
    // VL 0 has the high priority, and the others share the low.
    VlArbitrationBlock block;
    const bool high = place.block == VlArbitrationBlock::first_high_block;
    for (unsigned vl = 0; vl < data_vls; ++vl) block.put(vl, vl << 8 | (high == (vl == 0) ? 4 : 0));
    return data_of(block);
  }
  if (place.block != 0) return {};
  if (place.attribute == PKeyBlock::id) return {0xff, 0xff};
  GuidBlock guids;
  guids.put(0, subnet.graph().port(place.port).guid);
  return data_of(guids);
}

}  // namespace

unsigned pkey_capacity(const Subnet& subnet, PortRef port) {
  const Node& node = subnet.graph().node(port.node);
  return subnet.end_port(port) == port ? node.info.get(NodeInfo::partition_capacity)
                                       : node.switch_info.get(SwitchInfo::partition_capacity);
}

Result<Subnet::TablePlace, uint16_t> locate_block(const Subnet& subnet, PortRef at, uint16_t attribute,
                                                  uint32_t modifier) {
  const Node& node = subnet.graph().node(at.node);
  const auto port_named = [&](uint32_t number) {
    return node.is_switch() ? PortRef{at.node, static_cast<PortNumber>(number)} : at;
  };
  Subnet::TablePlace place{port_named(modifier), attribute, 0};
  bool exists = false;
  switch (attribute) {
    case GuidBlock::id:
      place = {subnet.end_port(at), attribute, modifier};
      exists = uint64_t{modifier} * GuidBlock::entries < subnet.info(place.port).get(PortInfo::guid_capacity);
      break;
    case PKeyBlock::id:
      place = {port_named(modifier >> 16), attribute, modifier & 0xffff};
      exists = place.block * PKeyBlock::entries < pkey_capacity(subnet, place.port);
      break;
    case SlToVlTable::id:
      place.block = node.is_switch() ? (modifier >> 8) & 0xff : 0;
      exists = place.block <= node.port_count();
      break;
    case VlArbitrationBlock::id:
      place.block = modifier >> 16;
      exists =
          place.block == VlArbitrationBlock::first_low_block || place.block == VlArbitrationBlock::first_high_block;
      break;
    default:
      return tl::unexpected(mad_status::bad_attribute);
  }
  if (!exists || place.port.port > node.port_count()) return tl::unexpected(mad_status::bad_value);
  return place;
}

SmpData read_block(const Subnet& subnet, const Subnet::TablePlace& place) {
  const auto written = subnet.written_blocks().find(place);
  return written == subnet.written_blocks().end() ? default_block(subnet, place) : written->second;
}

}  // namespace ibx::sim
