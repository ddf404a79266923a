#include "node/smp_reader.h"

#include "base/text.h"
#include "wire/switch_info.h"

namespace ibx {
namespace {

std::string_view likely_causes(const SmpAddress& address, const MadFailure& failure, const LocalPort& local) {
  if (failure.kind == MadFailure::Kind::status && failure.status == mad_status::bad_value) {
    return "; the node may have no such port";
  }
  if (failure.kind != MadFailure::Kind::timeout) return "";
  if (address.lid == Lid{}) return "; a link on the route may be down, the node may hang, or it may want an M_Key (-y)";
  if (!local.active())
    return "; no SM has made the local port Active, so only a directed route, such as 0,1, will work";
  return "; no port may have that LID, no SM may have routed it, the node may hang, or it may want an M_Key (-y)";
}

bool describes_switch(const NodeInfo& node) { return node.get(NodeInfo::type) == NodeType::switch_node; }

}  // namespace

Failed SmpReader::explain(std::string_view asked, const MadFailure& failure) const {
  return fail("{} at {} through {}: {}{}", asked, to_string(address_), to_string(engine_.port().name),
              describe(failure), likely_causes(address_, failure, engine_.port()));
}

Result<NodeInfo> SmpReader::node_with_port(PortNumber port) {
  const NodeInfo node = IBX_TRY(read<NodeInfo>());
  if (port <= node.get(NodeInfo::port_count)) return node;
  return fail("the node at {} has no port {}: it has {}", to_string(address_), port,
              count_of(node.get(NodeInfo::port_count), "port"));
}

Result<PortInfo> SmpReader::capabilities(const NodeInfo& node, PortNumber port) {
  return read<PortInfo>(describes_switch(node) ? 0 : port);
}

Result<PortInfoExtended> SmpReader::port_info_extended(PortNumber port) {
  const NodeInfo node = IBX_TRY(node_with_port(port));
  const PortInfo capable = IBX_TRY(capabilities(node, port));
  if ((capable.get(PortInfo::capability_mask) & port_capability::has_mask2) == 0 ||
      (capable.get(PortInfo::capability_mask2) & port_capability::mask2_port_info_extended) == 0) {
    return fail("the node at {} does not support PortInfoExtended", to_string(address_));
  }
  return read<PortInfoExtended>(port);
}

template <typename TableBlock, typename Entry>
Result<PortTable<Entry>> SmpReader::read_table(unsigned capacity, uint32_t first_modifier) {
  PortTable<Entry> table{capacity};
  for (uint32_t modifier = first_modifier; table.entries.size() < capacity; ++modifier) {
    const TableBlock block = IBX_TRY(read<TableBlock>(modifier));
    for (unsigned entry = 0; entry < TableBlock::entries; ++entry) table.entries.push_back(block.at(entry));
  }
  return table;
}

Result<PortTable<uint16_t>> SmpReader::pkeys(PortNumber port) {
  const NodeInfo node = IBX_TRY(node_with_port(port));
  unsigned capacity = node.get(NodeInfo::partition_capacity);
  if (describes_switch(node) && port != 0) capacity = IBX_TRY(read<SwitchInfo>()).get(SwitchInfo::partition_capacity);
  return read_table<PKeyBlock, uint16_t>(capacity, PKeyBlock::modifier(port, 0));
}

Result<PortTable<Guid>> SmpReader::guids() {
  const PortInfo port = IBX_TRY(read<PortInfo>());
  return read_table<GuidBlock, Guid>(port.get(PortInfo::guid_capacity), 0);
}

Result<std::vector<SlToVlRow>> SmpReader::sl_to_vl(PortNumber out) {
  const NodeInfo node = IBX_TRY(node_with_port(out));
  const unsigned last_in = describes_switch(node) ? node.get(NodeInfo::port_count) : 0;
  std::vector<SlToVlRow> rows;
  for (unsigned in = 0; in <= last_in; ++in) {
    SlToVlRow& row = rows.emplace_back();
    row.in = static_cast<PortNumber>(in);
    row.out = describes_switch(node) ? out : 0;
    row.table = IBX_TRY(read<SlToVlTable>(SlToVlTable::modifier(row.in, row.out)));
  }
  return rows;
}

Result<std::vector<VlWeight>> SmpReader::vl_weights(PortNumber port, unsigned first_block, unsigned capacity) {
  constexpr unsigned blocks_per_priority = 2;
  std::vector<VlWeight> weights;
  for (unsigned number = 0; number < blocks_per_priority && weights.size() < capacity; ++number) {
    const auto block = IBX_TRY(read<VlArbitrationBlock>(VlArbitrationBlock::modifier(port, first_block + number)));
    for (unsigned entry = 0; entry < VlArbitrationBlock::entries && weights.size() < capacity; ++entry) {
      weights.push_back({block.vl(entry), block.weight(entry)});
    }
  }
  return weights;
}

Result<std::optional<VlArbitration>> SmpReader::vl_arbitration(PortNumber port) {
  if (port == 0 && describes_switch(IBX_TRY(read<NodeInfo>()))) {
    if (!IBX_TRY(read<SwitchInfo>()).get(SwitchInfo::enhanced_port0)) return std::nullopt;
  }
  const PortInfo info = IBX_TRY(read<PortInfo>(port));
  VlArbitration tables{info.get(PortInfo::vl_arbitration_low_capacity),
                       info.get(PortInfo::vl_arbitration_high_capacity)};
  tables.low = IBX_TRY(vl_weights(port, VlArbitrationBlock::first_low_block, tables.low_capacity));
  tables.high = IBX_TRY(vl_weights(port, VlArbitrationBlock::first_high_block, tables.high_capacity));
  return tables;
}

}  // namespace ibx
