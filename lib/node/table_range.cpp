#include "node/table_range.h"

#include "collect/discovery.h"
#include "mad/batch_wait.h"
#include "node/smp_reader.h"

namespace ibx {
namespace {

// A stale table can name thousands of LIDs that nobody has.
constexpr Duration destination_timeout = std::chrono::milliseconds(300);

template <typename TableBlock, typename Store>
Result<> read_table_blocks(Engine& engine, const SmpAddress& address, std::span<const uint32_t> modifiers,
                           const Store& store) {
  std::optional<MadFailure> failure;
  Batch batch(engine);
  run_and_wait(batch, modifiers.size(), [&](size_t index) {
    if (failure && failure->kind == MadFailure::Kind::timeout) return;
    batch.submit(smp_get(address, TableBlock::id, modifiers[index]), [&, index](const MadResult<Reply>& reply) {
      if (reply) return store(index, smp_data<TableBlock>(*reply));
      failure = reply.error();
    });
  });
  if (failure) return SmpReader(engine, address).explain(TableBlock::attribute_name, *failure);
  return {};
}

template <typename Attribute>
void ask_destination(Batch& batch, Lid lid, std::optional<Attribute>& answer) {
  Request request = smp_get(SmpAddress::by_lid(lid), Attribute::id);
  request.timeout = std::min(destination_timeout, batch.engine().options().timeout);
  batch.submit(request, [&answer](const MadResult<Reply>& reply) {
    if (reply) answer = smp_data<Attribute>(*reply);
  });
}

}  // namespace

Result<> read_unicast_range(Engine& engine, const SmpAddress& address, LidRange range, UnicastTable& table) {
  constexpr unsigned size = LinearForwardingBlock::entries;
  std::vector<uint32_t> blocks;
  for (unsigned block = range.first / size; block <= range.last / size && block < table.block_count(); ++block) {
    blocks.push_back(block);
  }
  return read_table_blocks<LinearForwardingBlock>(
      engine, address, blocks, [&](size_t index, const auto& block) { table.set_block(blocks[index], block); });
}

Result<> read_multicast_range(Engine& engine, const SmpAddress& address, PortNumber port_count, LidRange range,
                              MulticastTable& table) {
  using Masks = MulticastForwardingBlock;
  if (range.first > range.last) return {};
  const unsigned first = range.first - Masks::first_mlid, last = range.last - Masks::first_mlid;
  table.mlid_count = static_cast<uint16_t>(std::max<unsigned>(table.mlid_count.value_or(0), last + 1));
  std::vector<MulticastTable::Place> places;
  std::vector<uint32_t> modifiers;
  for (unsigned block = first / Masks::entries; block <= last / Masks::entries; ++block) {
    for (unsigned position = 0; position <= port_count / Masks::ports_per_mask; ++position) {
      places.push_back({static_cast<uint16_t>(block), static_cast<uint8_t>(position)});
      modifiers.push_back(Masks::modifier(block, position));
    }
  }
  table.unread.insert(places.begin(), places.end());
  return read_table_blocks<Masks>(engine, address, modifiers,
                                  [&](size_t index, const Masks& masks) { table.set_block(places[index], masks); });
}

void read_destinations(Engine& engine, std::span<const Lid> lids, const NodeNameMap& names, DestinationLabels& labels) {
  if (engine.port().has_planes) return labels.add_all(discover(engine, {.ask_for_fdr10 = false}).graph, names);
  struct Answers {
    std::optional<PortInfo> port;
    std::optional<NodeInfo> node;
    std::optional<NodeDescription> description;
  };
  std::vector<Answers> answers(lids.size());
  Batch ports(engine), nodes(engine);
  run_and_wait(ports, lids.size(), [&](size_t index) { ask_destination(ports, lids[index], answers[index].port); });
  run_and_wait(nodes, lids.size(), [&](size_t index) {
    const auto base_of = [&](size_t at) { return answers[at].port ? answers[at].port->get(PortInfo::lid) : Lid{}; };
    // Only the first of a port's LIDs is printed with its name.
    if (!answers[index].port || (index != 0 && base_of(index - 1) == base_of(index))) return;
    ask_destination(nodes, lids[index], answers[index].node);
    ask_destination(nodes, lids[index], answers[index].description);
  });
  for (size_t index = 0; index < lids.size(); ++index) {
    const auto& [port, node, description] = answers[index];
    if (!port || !node || !description) continue;
    labels.add(lids[index], *node, node->get(NodeInfo::port_guid), *description, *port, names);
  }
}

}  // namespace ibx
