#include "model/snapshot.h"

namespace ibx {

// Snapshot files store these names.
std::string_view to_string(Source source) {
  switch (source) {
    case Source::smps:
      return "smp";
    case Source::subnet_administrator:
      return "sa";
    case Source::topology_text:
      return "topology_text";
    case Source::cache:
      return "cache";
    case Source::port_list:
      return "port_list";
    case Source::link_list:
      return "link_list";
    case Source::ibdiagnet:
      return "ibdiagnet";
  }
  return {};
}

std::vector<const Failure*> Snapshot::failures() const {
  std::vector<const Failure*> all;
  const auto add = [&all](const std::vector<Failure>& of_part) {
    for (const Failure& failure : of_part) all.push_back(&failure);
  };
  add(topology.failures);
  if (counters) add(counters->failures);
  if (partitions) add(partitions->failures);
  if (tables) add(tables->failures);
  if (hardware) add(hardware->failures);
  return all;
}

void Snapshot::keep_only(const Parts& parts) {
  if (!parts.managers) managers.reset();
  for (Failure& failure : topology.failures) {
    if (!parts.managers && failure.kind == Failure::Kind::no_answer) failure.far_end.reset();
  }
  if (!parts.partitions) partitions.reset();
  if (!parts.tables.any()) tables.reset();
  if (!parts.hardware.any()) hardware.reset();
  if (hardware) hardware->keep_only(parts.hardware);
  if (parts.counters.empty()) counters.reset();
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
