#include "base/text.h"
#include "formats/snapshot_part.h"

// The part names its counters once; each reading then has a byte of flags for each of those columns.
namespace ibx::snapshot_format {
namespace {

constexpr uint8_t is_known_flag = 1, is_saturated_flag = 2, is_wide_flag = 4, has_value_flag = 8;

void put_reading(PartWriter& out, const PortReading& reading, CounterSet columns) {
  out.put_port(reading.port);
  out.put(reading.guid);
  out.put_time(reading.time);
  for (const Counter counter : columns) {
    const uint64_t value = reading.counters[counter];
    out.put<uint8_t>((reading.counters.known().contains(counter) ? is_known_flag : 0) |
                     (reading.counters.saturated().contains(counter) ? is_saturated_flag : 0) |
                     (reading.wide.contains(counter) ? is_wide_flag : 0) | (value != 0 ? has_value_flag : 0));
    if (value != 0) out.put(value);
  }
}

PortReading get_reading(PartReader& in, const Graph& graph, std::span<const std::optional<Counter>> columns) {
  PortReading reading{in.get_port(graph), in.get<Guid>(), in.get_time()};
  for (const std::optional<Counter> counter : columns) {
    const auto flags = in.get<uint8_t>();
    const uint64_t value = (flags & has_value_flag) != 0 ? in.get<uint64_t>() : 0;
    if (!counter) continue;
    if ((flags & is_known_flag) != 0) reading.counters.set(*counter, value);
    if ((flags & is_saturated_flag) != 0) reading.counters.mark_saturated(*counter);
    if ((flags & is_wide_flag) != 0) reading.wide.add(*counter);
  }
  return reading;
}

void put_counters(PartWriter& out, const Snapshot& snapshot) {
  if (!snapshot.counters) return;
  const CounterSweep& sweep = *snapshot.counters;
  out.put<uint64_t>(sweep.linked_ports);
  out.put(sweep.mads_sent);
  out.put_duration(sweep.elapsed);
  const CounterSet columns = Parts::all().counters;
  out.put<uint8_t>(counter_count);
  for (const Counter counter : columns) out.put_name(to_string(counter));
  out.put_count(sweep.ports.size());
  for (const PortReading& reading : sweep.ports) put_reading(out, reading, columns);
  out.put_count(sweep.node_times.size());
  for (const Duration time : sweep.node_times) out.put_duration(time);
  out.put_failures(sweep.failures);
}

void get_counters(PartReader& in, Snapshot& snapshot) {
  const Graph& graph = snapshot.graph();
  CounterSweep& sweep = snapshot.counters.emplace();
  sweep.linked_ports = in.get<uint64_t>();
  sweep.mads_sent = in.get<uint64_t>();
  sweep.elapsed = in.get_duration();
  std::vector<std::optional<Counter>> columns(in.get<uint8_t>());
  for (std::optional<Counter>& column : columns) {
    const std::string name = in.get_name();
    column = parse_counter(name);
    if (!column) in.note_unknown(fmt::format("the counter '{}'", printable_ascii(name)));
  }
  const size_t count = in.get_count(sizeof(PortReading) + counter_count * sizeof(uint64_t));
  sweep.ports.reserve(count);
  while (sweep.ports.size() < count && in.ok()) {
    PortReading reading = get_reading(in, graph, columns);
    in.require(sweep.ports.empty() || sweep.ports.back().port < reading.port, "the ports are out of order");
    sweep.ports.push_back(std::move(reading));
  }
  const size_t timed = in.get_count(sizeof(Duration));
  if (in.require(timed == 0 || timed == graph.size(), "the times are not one for each node")) {
    sweep.node_times.resize(timed);
  }
  for (Duration& time : sweep.node_times) time = in.get_duration();
  sweep.failures = in.get_failures(graph, Failure::Step::counters);
}

}  // namespace

const StoredPart counters_part{"counters", [](const Parts& parts) { return !parts.counters.empty(); }, put_counters,
                               get_counters};

}  // namespace ibx::snapshot_format
