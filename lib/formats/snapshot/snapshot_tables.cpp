#include <unordered_map>

#include "formats/snapshot/snapshot_part.h"

namespace ibx::snapshot_format {
namespace {

// Many unicast blocks are alike, but lie too far apart for gzip to see it. So a block may name an earlier one.
constexpr uint16_t block_unread = 0, block_follows = 1, first_block_number = 2;
constexpr size_t most_numbered_blocks = UINT16_MAX - first_block_number + 1;
using BlockNumbers = std::unordered_map<std::string, uint16_t>;

void put_unicast(PartWriter& out, const UnicastTable& table, BlockNumbers& numbers) {
  if (!out.put_presence(table.top())) return;
  out.put(table.top().value_or(Lid{}));
  std::string key;
  for (unsigned number = 0; number < table.block_count(); ++number) {
    const auto block = table.block(number);
    if (!block) {
      out.put(block_unread);
      continue;
    }
    key.assign(reinterpret_cast<const char*>(block->bytes.data()), block->bytes.size());
    if (const auto known = numbers.find(key); known != numbers.end()) {
      out.put(known->second);
      continue;
    }
    if (numbers.size() < most_numbered_blocks) numbers.emplace(key, first_block_number + numbers.size());
    out.put(block_follows);
    out.put_bytes(block->bytes);
  }
}

void get_unicast(PartReader& in, UnicastTable& table, std::vector<LinearForwardingBlock>& numbered) {
  if (!in.get_flag()) return;
  const auto top = in.get<Lid>();
  if (!in.require(top <= last_unicast_lid, "a table's top is no unicast LID") || !in.afford(raw(top))) return;
  table.set_top(top);
  for (unsigned number = 0; number < table.block_count() && in.ok(); ++number) {
    const size_t code = in.get<uint16_t>();
    if (code == block_follows) {
      const auto block = in.get_attribute<LinearForwardingBlock>();
      if (numbered.size() < most_numbered_blocks) numbered.push_back(block);
      table.set_block(number, block);
    } else if (code != block_unread && in.require(code - first_block_number < numbered.size(), "a block is unknown")) {
      table.set_block(number, numbered[code - first_block_number]);
    }
  }
}

void put_multicast(PartWriter& out, const MulticastTable& table) {
  if (!out.put_presence(table.mlid_count)) return;
  out.put(table.mlid_count.value_or(0));
  out.put_count(table.blocks.size());
  for (const auto& [place, masks] : table.blocks) {
    out.put(place.block);
    out.put(place.position);
    out.put_bytes(masks.bytes);
  }
  out.put_count(table.unread.size());
  for (const auto& [block, position] : table.unread) {
    out.put(block);
    out.put(position);
  }
}

// Of an entry in a map or a set, beside its value.
constexpr size_t tree_node_size = 48;

void get_multicast(PartReader& in, MulticastTable& table) {
  using Masks = MulticastForwardingBlock;
  if (!in.get_flag()) return;
  in.require(table.mlid_count.emplace(in.get<uint16_t>()) <= Masks::most_mlids, "there are too many MLIDs");
  const auto get_place = [&in] {
    const MulticastTable::Place place{in.get<uint16_t>(), in.get<uint8_t>()};
    in.require(
        place.block <= Masks::most_mlids / Masks::entries && place.position < PortMask().size() / Masks::ports_per_mask,
        "a multicast block is out of range");
    return place;
  };
  for (size_t count = in.get_count(tree_node_size + Masks::size); count > 0 && in.ok(); --count) {
    const MulticastTable::Place place = get_place();
    table.set_block(place, in.get_attribute<Masks>());
  }
  for (size_t count = in.get_count(tree_node_size); count > 0 && in.ok(); --count) table.unread.insert(get_place());
}

void put_lanes(PartWriter& out, const Lanes& lanes) {
  out.put_count(lanes.path_sls.size());
  for (const auto& [source, by_lid] : lanes.path_sls) {
    out.put_port(source);
    out.put_count(by_lid.size());
    for (const SlSet sls : by_lid) out.put(sls);
  }
  out.put_count(lanes.group_sls.size());
  for (const auto& [mlid, sls] : lanes.group_sls) {
    out.put(mlid);
    out.put(sls);
  }
  out.put_count(lanes.sl_to_vl.size());
  for (const auto& [turn, table] : lanes.sl_to_vl) {
    out.put_port({turn.node, turn.out});
    out.put(turn.in);
    out.put_bytes(table.bytes);
  }
  out.put_text(lanes.why_incomplete);
}

void get_lanes(PartReader& in, const Graph& graph, Lanes& lanes) {
  for (size_t count = in.get_count(2 * tree_node_size); count > 0 && in.ok(); --count) {
    std::vector<SlSet>& by_lid = lanes.path_sls[in.get_port(graph)];
    by_lid.resize(in.get_count(sizeof(SlSet)));
    for (SlSet& sls : by_lid) sls = in.get<SlSet>();
  }
  for (size_t count = in.get_count(tree_node_size); count > 0 && in.ok(); --count) {
    const auto mlid = in.get<Lid>();
    lanes.group_sls[mlid] = in.get<SlSet>();
  }
  for (size_t count = in.get_count(tree_node_size + SlToVlTable::size); count > 0 && in.ok(); --count) {
    const PortRef exit = in.get_port(graph);
    const Turn turn{exit.node, in.get<PortNumber>(), exit.port};
    lanes.sl_to_vl[turn] = in.get_attribute<SlToVlTable>();
  }
  lanes.why_incomplete = in.get_text();
}

void put_tables(PartWriter& out, const Snapshot& snapshot) {
  if (!snapshot.tables) return;
  const Tables& tables = *snapshot.tables;
  BlockNumbers numbers;
  out.put_count(tables.switches.size());
  for (const SwitchTables& one : tables.switches) {
    out.put(one.node);
    if (out.put_presence(one.adaptive_routing)) out.put(one.adaptive_routing.value_or(false));
    put_unicast(out, one.unicast, numbers);
    put_multicast(out, one.multicast);
  }
  out.put_presence(tables.lanes);
  if (tables.lanes) put_lanes(out, *tables.lanes);
  out.put_failures(tables.failures);
}

void get_tables(PartReader& in, Snapshot& snapshot) {
  const Graph& graph = snapshot.graph();
  Tables& tables = snapshot.tables.emplace();
  std::vector<LinearForwardingBlock> numbered;
  for (size_t count = in.get_count(sizeof(SwitchTables)); count > 0 && in.ok(); --count) {
    SwitchTables one{in.get<NodeIndex>()};
    in.require(one.node < graph.size() && graph.node(one.node).is_switch(), "a table is no switch's");
    in.require(tables.switches.empty() || tables.switches.back().node < one.node, "the switches are out of order");
    if (in.get_flag()) one.adaptive_routing = in.get_flag();
    get_unicast(in, one.unicast, numbered);
    get_multicast(in, one.multicast);
    tables.switches.push_back(std::move(one));
  }
  if (in.get_flag()) get_lanes(in, graph, tables.lanes.emplace());
  tables.failures = in.get_failures(graph, Failure::Step::tables);
}

}  // namespace

const StoredPart tables_part{"tables", [](const Parts& parts) { return parts.tables.any(); }, put_tables, get_tables};

}  // namespace ibx::snapshot_format
