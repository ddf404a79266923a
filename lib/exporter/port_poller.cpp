#include "exporter/port_poller.h"

#include <algorithm>

#include "base/sorted.h"
#include "collect/port_access.h"
#include "mad/smp.h"

namespace ibx {
namespace {

bool differs(const Node& node, PortNumber port, const PortInfo& now) {
  const PortInfo then = node.ports[port].info.value_or(now);
  const auto is_same = [&](const auto& field) { return then.get(field) == now.get(field); };
  if (!is_same(PortInfo::state) || !is_same(PortInfo::capability_mask)) return true;
  const PortInfo& capabilities = node.addressing_info(port);
  return now.get(PortInfo::state) != PortState::down &&
         active_rate(then, capabilities, false) != active_rate(now, capabilities, false);
}

void add_suspect_ports(const Snapshot& snapshot, std::span<const PortDelta> deltas, std::vector<PortRef>& ports) {
  const Graph& graph = snapshot.graph();
  for (const PortDelta& delta : deltas) {
    const bool may_have_fallen =
        delta.gained[Counter::link_downed] != 0 || delta.inexact().contains(Counter::link_downed);
    // An adapter is asked through its link, so it cannot say that this is down.
    const auto peer = graph.port(delta.port).peer;
    if (may_have_fallen) ports.push_back(graph.node(delta.port.node).is_switch() || !peer ? delta.port : *peer);
  }
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    const Node& node = graph.node(index);
    for (unsigned number = 1; node.is_switch() && number <= node.port_count(); ++number) {
      const auto& info = node.ports[number].info;
      const PortState state = info ? info->get(PortInfo::state) : PortState::down;
      if (state != PortState::down && state != PortState::active)
        ports.push_back({index, static_cast<PortNumber>(number)});
    }
  }
  for (const Manager& manager : snapshot.managers ? snapshot.managers->all : std::span<const Manager>()) {
    if (manager.port && !manager.info) ports.push_back(*manager.port);
  }
  sort_unique(ports);
}

}  // namespace

bool PortPoller::failing_nodes_changed(const Snapshot& snapshot) {
  std::set<Guid> failing;
  for (const Failure& failure : snapshot.counters ? snapshot.counters->failures : std::span<const Failure>()) {
    if (failure.node) failing.insert(snapshot.graph().node(*failure.node).guid());
  }
  return std::exchange(failing_, failing) != failing;
}

void PortPoller::poll(const Snapshot& snapshot, std::span<const PortDelta> deltas, std::vector<PortRef> ports,
                      std::function<void(bool has_changed)> done) {
  add_suspect_ports(snapshot, deltas, ports);
  std::erase_if(ports, [&](PortRef port) { return failing_.contains(snapshot.graph().node(port.node).guid()); });
  const auto access = std::make_shared<PortAccess>(snapshot.topology, batch_.engine().port());
  const auto has_changed = std::make_shared<bool>(false);
  const size_t count = ports.size();
  const auto ask = [this, &snapshot, ports = std::move(ports), access, has_changed](size_t i) {
    const PortRef port = ports[i];
    const auto request = access->get(port, PortInfo::id, port.port);
    if (!request || *has_changed) return;
    batch_.submit(*request, [&snapshot, port, has_changed](const MadResult<Reply>& reply) {
      // The route to it may cross the link that fell.
      *has_changed |= !reply || differs(snapshot.graph().node(port.node), port.port, smp_data<PortInfo>(*reply));
    });
  };
  batch_.run(count, ask, [has_changed, done = std::move(done)] { done(*has_changed); });
}

}  // namespace ibx
