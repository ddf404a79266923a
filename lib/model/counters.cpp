#include "model/counters.h"

#include <algorithm>

namespace ibx {

const Failure* CounterSweep::not_run() const {
  return !failures.empty() && failures.front().kind == Failure::Kind::not_run ? &failures.front() : nullptr;
}

const PortReading* CounterSweep::find(PortRef port) const {
  const auto found = std::ranges::lower_bound(ports, port, {}, &PortReading::port);
  return found != ports.end() && found->port == port ? &*found : nullptr;
}

const Failure* CounterSweep::failure_at(PortRef end) const {
  const auto found = std::ranges::lower_bound(failures, end, {}, &Failure::at);
  // A switch's one failure may name any of its ports.
  return found != failures.end() && found->node == end.node && (end.port == 0 || found->port == end.port) ? &*found
                                                                                                          : nullptr;
}

std::vector<PortRef> ports_with_counters(const Graph& graph) {
  std::vector<PortRef> ports;
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    const Node& node = graph.node(index);
    for (size_t number = 1; number < node.ports.size(); ++number) {
      const auto port = static_cast<PortNumber>(number);
      if (node.is_linked(port) && (node.is_switch() || node.end_port(port) == port)) ports.push_back({index, port});
    }
  }
  return ports;
}

}  // namespace ibx
