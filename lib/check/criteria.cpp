#include "check/criteria.h"

#include <algorithm>

#include "model/analysis/port_use.h"
#include "model/hosts.h"

namespace ibx::check {
namespace {

// With no baseline to compare them with, P_Key tables matter only on hosts that have several adapters.
std::vector<PortRef> ports_with_siblings(const Graph& graph, const NodeNameMap& names) {
  const Hosts hosts(graph, names);
  std::vector<PortRef> ports;
  for (const Host& host : hosts.all()) {
    if (host.adapters.size() < 2) continue;
    for (const HostAdapter& adapter : host.adapters) ports.push_back(graph.end_port(adapter.port));
  }
  std::ranges::sort(ports);
  return ports;
}

}  // namespace

Parts Criteria::parts(bool with_interval) const {
  Parts wanted{.counters = thresholds.watched() | CounterSet{Counter::link_downed}, .managers = true};
  if (with_interval) wanted.counters = wanted.counters | port_use_counters;
  wanted.down_ports = true;
  for (const Baseline& baseline : baselines) {
    for (const Snapshot& then : baseline.snapshots)
      wanted.partitions |= then.partitions && !then.partitions->tables.empty();
  }
  if (!wanted.partitions) {
    wanted.partitions = true;
    wanted.scope.partitions = [map = names](const Graph& graph) { return ports_with_siblings(graph, map); };
  }
  wanted.groups = true;
  if (hardware_limits) wanted.hardware = HardwareParts::all();
  return wanted;
}

}  // namespace ibx::check
