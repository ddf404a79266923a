#include "check/reboots.h"

#include <algorithm>

#include "model/tiers.h"

namespace ibx::check {

bool are_reboots(const FabricCheck& check, PortRef either_end, const DownsAt& downs_at) {
  const Graph& graph = check.graph;
  const PortRef leaf_port = check.leading_end(either_end);
  const auto adapter = graph.port(leaf_port).peer;
  if (!adapter || !graph.node(leaf_port.node).is_switch() || !is_host_adapter(graph.node(adapter->node))) return false;
  const uint64_t downs = downs_at(leaf_port).value_or(0);
  if (downs == 0) return false;

  std::vector<uint64_t> of_others;
  if (const Host* host = check.hosts().host_of[adapter->node]) {
    for (const HostAdapter& other : host->adapters) {
      const auto count = other.port.node != adapter->node ? downs_at(other.leaf_port) : std::nullopt;
      if (count) of_others.push_back(*count);
    }
  }
  if (of_others.empty()) {
    const auto remembered = downs_at(graph.end_port(*adapter));
    return remembered && *remembered <= downs / 4;
  }
  // The middle one, since two adapters may share a bad transceiver. Links do not all bounce alike during a boot.
  std::ranges::sort(of_others);
  return of_others[of_others.size() / 2] >= downs - downs / 3;
}

}  // namespace ibx::check
