#include <fmt/format.h>
#include "base/text.h"
#include "formats/snapshot/snapshot_part.h"

// The part names its counters once; each reading then has a byte of flags for each of those columns.
namespace ibx::snapshot_format {
namespace {

constexpr uint8_t is_known_flag = 1, is_saturated_flag = 2, is_wide_flag = 4, has_value_flag = 8,
                  is_from_both_flag = 16, is_unbelievable_flag = 32;

void put_reading(PartWriter& out, const PortReading& reading, CounterSet columns) {
  out.put_port(reading.port);
  out.put(reading.guid);
  out.put_time(reading.time);
  for (const Counter counter : columns) {
    const uint64_t value = reading.counters[counter];
    out.put<uint8_t>((reading.counters.known().contains(counter) ? is_known_flag : 0) |
                     (reading.counters.saturated().contains(counter) ? is_saturated_flag : 0) |
                     (reading.wide.contains(counter) ? is_wide_flag : 0) | (value != 0 ? has_value_flag : 0) |
                     (reading.from_both.contains(counter) ? is_from_both_flag : 0) |
                     (reading.counters.unbelievable().contains(counter) ? is_unbelievable_flag : 0));
    if (value != 0) out.put(value);
  }
}

PortReading get_reading(PartReader& in, const Graph& graph, std::span<const std::optional<Counter>> columns) {
  PortReading reading{in.get_port(graph), in.get<Guid>(), in.get_time()};
  for (const std::optional<Counter> counter : columns) {
    const auto flags = in.get<uint8_t>();
    const uint64_t value = (flags & has_value_flag) != 0 ? in.get<uint64_t>() : 0;
    if (!counter) continue;
    if ((flags & is_known_flag) != 0 && (flags & is_wide_flag) != 0) {
      reading.take_wide(*counter, value);  // format 1.0 kept values that are not believable
    } else if ((flags & is_known_flag) != 0) {
      reading.take_narrow(*counter, value, (flags & is_saturated_flag) != 0);
    }
    if ((flags & is_from_both_flag) != 0) reading.from_both.add(*counter);
    if ((flags & is_unbelievable_flag) != 0) reading.counters.mark_unbelievable(*counter);
  }
  return reading;
}

void put_readings(PartWriter& out, std::span<const PortReading> readings, CounterSet columns) {
  out.put_count(readings.size());
  for (const PortReading& reading : readings) put_reading(out, reading, columns);
}

std::vector<PortReading> get_readings(PartReader& in, const Graph& graph,
                                      std::span<const std::optional<Counter>> columns) {
  const size_t count = in.get_count(sizeof(PortReading) + counter_count * sizeof(uint64_t));
  std::vector<PortReading> readings;
  readings.reserve(count);
  while (readings.size() < count && in.ok()) {
    PortReading reading = get_reading(in, graph, columns);
    in.require(readings.empty() || readings.back().port < reading.port, "the ports are out of order");
    readings.push_back(std::move(reading));
  }
  return readings;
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
  put_readings(out, sweep.ports, columns);
  out.put_count(sweep.node_times.size());
  for (const Duration time : sweep.node_times) out.put_duration(time);
  out.put_failures(sweep.failures);
  put_readings(out, sweep.down_ports, columns);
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
  sweep.ports = get_readings(in, graph, columns);
  const size_t timed = in.get_count(sizeof(Duration));
  if (in.require(timed == 0 || timed == graph.size(), "the times are not one for each node")) {
    sweep.node_times.resize(timed);
  }
  for (Duration& time : sweep.node_times) time = in.get_duration();
  sweep.failures = in.get_failures(graph, Failure::Step::counters);
  if (in.left() != 0) sweep.down_ports = get_readings(in, graph, columns);  // since format 1.1
}

}  // namespace

const StoredPart counters_part{"counters", [](const Parts& parts) { return !parts.counters.empty(); }, put_counters,
                               get_counters};

}  // namespace ibx::snapshot_format
