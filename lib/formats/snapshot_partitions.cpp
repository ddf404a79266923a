#include "formats/snapshot_part.h"

namespace ibx::snapshot_format {
namespace {

void put_partitions(PartWriter& out, const Snapshot& snapshot) {
  if (!snapshot.partitions) return;
  out.put_count(snapshot.partitions->tables.size());
  for (const PKeyTable& table : snapshot.partitions->tables) {
    out.put_port(table.port);
    out.put_count(table.pkeys.size());
    for (const uint16_t pkey : table.pkeys) out.put(pkey);
  }
  out.put_failures(snapshot.partitions->failures);
}

void get_partitions(PartReader& in, Snapshot& snapshot) {
  Partitions& partitions = snapshot.partitions.emplace();
  std::vector<PKeyTable>& tables = partitions.tables;
  for (size_t count = in.get_count(sizeof(PKeyTable)); count > 0 && in.ok(); --count) {
    PKeyTable table{in.get_port(snapshot.graph())};
    in.require(tables.empty() || tables.back().port < table.port, "the ports are out of order");
    table.pkeys.resize(in.get_count(sizeof(uint16_t)));
    for (uint16_t& pkey : table.pkeys) pkey = in.get<uint16_t>();
    tables.push_back(std::move(table));
  }
  partitions.failures = in.get_failures(snapshot.graph(), Failure::Step::partitions);
}

}  // namespace

const StoredPart partitions_part{"partitions", [](const Parts& parts) { return parts.partitions; }, put_partitions,
                                 get_partitions};

}  // namespace ibx::snapshot_format
