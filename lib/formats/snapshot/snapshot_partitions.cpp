#include "formats/snapshot/snapshot_part.h"

namespace ibx::snapshot_format {

void put_pkey_tables(PartWriter& out, std::span<const PKeyTable> tables) {
  out.put_count(tables.size());
  for (const PKeyTable& table : tables) {
    out.put_port(table.port);
    out.put_count(table.pkeys.size());
    for (const uint16_t pkey : table.pkeys) out.put(pkey);
  }
}

std::vector<PKeyTable> get_pkey_tables(PartReader& in, const Graph& graph) {
  std::vector<PKeyTable> tables;
  for (size_t count = in.get_count(sizeof(PKeyTable)); count > 0 && in.ok(); --count) {
    PKeyTable table{in.get_port(graph)};
    in.require(tables.empty() || tables.back().port < table.port, "the ports are out of order");
    table.pkeys.resize(in.get_count(sizeof(uint16_t)));
    for (uint16_t& pkey : table.pkeys) pkey = in.get<uint16_t>();
    tables.push_back(std::move(table));
  }
  return tables;
}

namespace {

void put_partitions(PartWriter& out, const Snapshot& snapshot) {
  if (!snapshot.partitions) return;
  put_pkey_tables(out, snapshot.partitions->tables);
  out.put_failures(snapshot.partitions->failures);
}

void get_partitions(PartReader& in, Snapshot& snapshot) {
  Partitions& partitions = snapshot.partitions.emplace();
  partitions.tables = get_pkey_tables(in, snapshot.graph());
  partitions.failures = in.get_failures(snapshot.graph(), Failure::Step::partitions);
}

void put_groups(PartWriter& out, const Snapshot& snapshot) {
  if (!snapshot.groups) return;
  out.put_count(snapshot.groups->all.size());
  for (const BroadcastGroup& group : snapshot.groups->all) {
    out.put(group.partition);
    out.put(group.mtu);
    out.put(group.rate);
  }
  out.put_failures(snapshot.groups->failures);
}

void get_groups(PartReader& in, Snapshot& snapshot) {
  BroadcastGroups& groups = snapshot.groups.emplace();
  for (size_t count = in.get_count(sizeof(BroadcastGroup)); count > 0 && in.ok(); --count) {
    const BroadcastGroup group{in.get<uint16_t>(), in.get<uint8_t>(), in.get<uint8_t>()};
    in.require(groups.all.empty() || groups.all.back().partition < group.partition, "the groups are out of order");
    groups.all.push_back(group);
  }
  groups.failures = in.get_failures(snapshot.graph(), Failure::Step::groups);
}

}  // namespace

const StoredPart partitions_part{"partitions", [](const Parts& parts) { return parts.partitions; }, put_partitions,
                                 get_partitions};
const StoredPart groups_part{"groups", [](const Parts& parts) { return parts.groups; }, put_groups, get_groups};

}  // namespace ibx::snapshot_format
