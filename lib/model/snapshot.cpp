#include "model/snapshot.h"

#include <algorithm>
#include <array>

namespace ibx {
namespace {

template <auto Member>
constexpr SnapshotPart part_at(std::string_view name, bool (*is_wanted)(const Parts&)) {
  const auto failures_in = [](const Snapshot& snapshot) -> std::span<const Failure> {
    // The managers have no list: each of them says why its state is unknown.
    if constexpr (requires { (snapshot.*Member)->failures; }) {
      if (const auto& part = snapshot.*Member) return part->failures;
    }
    return {};
  };
  return {name, is_wanted, failures_in, [](Snapshot& snapshot) { (snapshot.*Member).reset(); }};
}

constexpr std::array all_parts{
    part_at<&Snapshot::counters>("counters", [](const Parts& parts) { return !parts.counters.empty(); }),
    part_at<&Snapshot::managers>("managers", [](const Parts& parts) { return parts.managers; }),
    part_at<&Snapshot::partitions>("partitions", [](const Parts& parts) { return parts.partitions; }),
    part_at<&Snapshot::tables>("tables", [](const Parts& parts) { return parts.tables.any(); }),
    part_at<&Snapshot::hardware>("hardware", [](const Parts& parts) { return parts.hardware.any(); }),
    part_at<&Snapshot::security>("security", [](const Parts& parts) { return parts.security; }),
    part_at<&Snapshot::groups>("groups", [](const Parts& parts) { return parts.groups; }),
};

}  // namespace

const SourceFacts& facts_of(Source source) {
  // In the order of the enum. The last row, with no name, is for any other number.
  static constexpr auto rows = std::to_array<SourceFacts>({
      {.name = "smp", .has_routes = true, .has_node_info = true},
      {.name = "sa", .has_node_info = true},
      {.name = "topology_text", .is_dump = true, .has_node_info = true, .zero_is_unknown = true},
      {.name = "cache", .is_dump = true, .has_node_info = true},
      {.name = "port_list", .is_dump = true, .zero_is_unknown = true},
      {.name = "link_list", .is_dump = true, .zero_is_unknown = true},
      {.name = "ibdiagnet", .is_dump = true, .has_node_info = true, .zero_is_unknown = true},
      {},
  });
  static_assert(rows.size() == raw(Source::ibdiagnet) + 2);
  return rows[std::min<size_t>(raw(source), rows.size() - 1)];
}

std::span<const SnapshotPart> snapshot_parts() { return all_parts; }

std::vector<const Failure*> Snapshot::failures() const {
  std::vector<const Failure*> all;
  for (const Failure& failure : topology.failures) all.push_back(&failure);
  for (const SnapshotPart& part : all_parts) {
    for (const Failure& failure : part.failures_in(*this)) all.push_back(&failure);
  }
  return all;
}

void Snapshot::keep_only(const Parts& parts) {
  for (const SnapshotPart& part : all_parts) {
    if (!part.is_wanted(parts)) part.remove_from(*this);
  }
  for (Failure& failure : topology.failures) {
    if (!parts.managers && failure.kind == Failure::Kind::no_answer) failure.far_end.reset();
  }
  if (hardware) hardware->keep_only(parts.hardware);
  if (!counters) return;
  if (!parts.down_ports) counters->down_ports.clear();
  for (PortReading& reading : counters->ports) reading.counters.keep_only(parts.counters);
  std::erase_if(counters->ports, [](const PortReading& reading) { return reading.counters.known().empty(); });
}

void Snapshot::note_absent_counters() {
  if (counters) return;
  counters.emplace().linked_ports = ports_with_counters(graph()).size();
  counters->failures.push_back(
      {.kind = Failure::Kind::not_run, .reason = "the file has no counters", .step = Failure::Step::counters});
}

}  // namespace ibx
