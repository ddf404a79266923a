#include "exporter/link_history.h"

#include <algorithm>
#include <set>
#include <unordered_set>

#include "model/cables.h"
#include "model/naming/host_name.h"
#include "model/naming/names.h"

namespace ibx {
namespace {

// Null if the graph lacks it.
const Port* find_port(const Graph& graph, Guid node_guid, size_t number) {
  const std::optional<NodeIndex> node = graph.find(node_guid);
  return node && number < graph.node(*node).ports.size() ? &graph.node(*node).ports[number] : nullptr;
}

bool is_seen_down(const Port* port) { return port != nullptr && port->info && !port->link_up() && !port->peer; }

bool is_silent(const Snapshot& snapshot, NodeIndex index) {
  const Failure* failure = snapshot.counters ? snapshot.counters->failure_at({index, 0}) : nullptr;
  return failure != nullptr && failure->kind == Failure::Kind::no_answer;
}

}  // namespace

struct LinkHistory::Writer {
  const LinkHistory& history;
  const Snapshot& snapshot;
  const Graph& graph = snapshot.graph();
  std::string fabric = metric_label("fabric", snapshot.via);
  MetricFamily switch_up{"infiniband_switch_up", "0 for a switch that was seen, and is now gone or gives no counters."};
  MetricFamily port_up{"infiniband_switch_port_up", "0 for a link that was seen, and is now down."};
  MetricFamily down_info{"infiniband_switch_port_down_info", "What a link that is down led to; one for each cable."};
  MetricFamily host_info{"infiniband_port_host_info",
                         "The host of an adapter's port, and of the switch port that faces it."};
  std::set<std::pair<Guid, PortNumber>> reported_adapters{};
  std::set<std::pair<Guid, size_t>> reported_ends{};  // of the cables in `down_info`, by whole switch and port number

  [[nodiscard]] std::string name_label(std::string_view label, Guid guid) const {
    const auto name = history.names_.find(guid);
    return metric_label(label, name != history.names_.end() ? name->second : "");
  }

  void add_switch(Guid guid, const Switch& seen) {
    const std::optional<NodeIndex> index = graph.find(guid);
    const std::string device = fmt::format(R"({},guid="{}")", fabric, to_string(seen.port_guid));
    switch_up.add(device + ',' + name_label("switch", guid), index && !is_silent(snapshot, *index) ? 1 : 0);
    for (size_t number = 1; number < seen.cables.size(); ++number) {
      const Cable& cable = seen.cables[number];
      if (!cable.was_up) continue;
      const std::string port = device + ",port=\"" + std::to_string(number) + '"';
      add_host_info(port, cable);
      const Port* near = find_port(graph, guid, number);
      if (near != nullptr && (near->peer || near->link_up())) {
        port_up.add(port, 1);
        continue;
      }
      // With neither end in sight, the link's state is not known.
      const bool is_down_there = is_seen_down(find_port(graph, cable.far_node, cable.far_port));
      if (!is_seen_down(near) && !is_down_there) continue;
      port_up.add(port, 0);
      const bool is_reported_at_far_end =
          is_down_there && history.switches_.contains(cable.far_node) &&
          (!is_seen_down(near) || std::pair(cable.far_node, size_t{cable.far_port}) < std::pair(guid, number));
      if (is_reported_at_far_end || cable.is_internal || !reported_ends.emplace(seen.whole, number).second) continue;
      if (const auto far = history.switches_.find(cable.far_node); is_down_there && far != history.switches_.end()) {
        reported_ends.emplace(far->second.whole, cable.far_port);
      }
      add_down_info(port + ',' + name_label("switch", guid), cable);
    }
  }

  void add_host_info(const std::string& near, const Cable& cable) {
    const auto host = history.hosts_.find(cable.far_node);
    if (host == history.hosts_.end()) return;
    host_info.add(near + ',' + host->second, 1);
    if (cable.far_port_guid == Guid{} || !reported_adapters.emplace(cable.far_port_guid, cable.far_port).second) return;
    host_info.add(fmt::format(R"({},guid="{}",port="{}",{})", fabric, to_string(cable.far_port_guid), cable.far_port,
                              host->second),
                  1);
  }

  void add_down_info(const std::string& near, const Cable& cable) {
    if (cable.far_node == Guid{}) return down_info.add(near + R"(,uplink="an unknown node",uplink_port="?")", 1);
    const auto far_switch = history.switches_.find(cable.far_node);
    const std::string kind =
        far_switch == history.switches_.end()
            ? R"(uplink_type="CA")"
            : fmt::format(R"(uplink_type="SW",uplink_guid="{}")", to_string(far_switch->second.port_guid));
    down_info.add(
        fmt::format(R"({},{},uplink_port="{}",{})", near, name_label("uplink", cable.far_node), cable.far_port, kind),
        1);
  }
};

void LinkHistory::note(const Graph& graph, const NodeNameMap& names) {
  for (const Node& node : graph.nodes()) {
    if (auto name = known_name_of(node, names); name && std::exchange(names_[node.guid()], *name) != *name) {
      hosts_.erase(node.guid());
      if (const auto adapter = adapter_name_of(node, names)) hosts_[node.guid()] = metric_label("host", adapter->host);
    }
    if (!node.is_switch() || node.ports[0].guid == Guid{}) continue;
    Switch& seen = switches_[node.guid()];
    seen.port_guid = node.ports[0].guid;
    seen.whole = guid_of_whole(node);
    seen.cables.resize(node.ports.size());
    for (size_t number = 1; number < node.ports.size(); ++number) {
      const Port& port = node.ports[number];
      if (const auto peer = port.peer) {
        seen.cables[number] = {graph.node(peer->node).guid(), peer->port, true, is_inside_chassis(graph, *peer),
                               graph.port(*peer).guid};
      }
      seen.cables[number].was_up |= port.link_up();
    }
  }
}

void LinkHistory::start_from(const Graph& graph, const NodeNameMap& names) {
  *this = {};
  note(graph, names);
}

// A cable that is now in another port is not down.
void LinkHistory::forget_moved_cables(const Graph& graph, Guid guid, Switch& seen) {
  const std::optional<NodeIndex> index = graph.find(guid);
  for (size_t number = 1; index && number < seen.cables.size(); ++number) {
    const auto& ports = graph.node(*index).ports;
    if (number >= ports.size() || !is_seen_down(&ports[number])) continue;
    const Port* far = find_port(graph, seen.cables[number].far_node, seen.cables[number].far_port);
    if (far != nullptr && far->peer) seen.cables[number] = {};
  }
}

// Whether another switch now has one of the cables of this switch, which is gone.
bool LinkHistory::was_replaced(const Graph& graph, const Switch& seen) {
  return std::ranges::any_of(seen.cables, [&](const Cable& cable) {
    // A host may have been moved off a dead switch, so only another switch's port counts.
    const std::optional<NodeIndex> node = cable.was_up ? graph.find(cable.far_node) : std::nullopt;
    const Port* far = find_port(graph, cable.far_node, cable.far_port);
    return node && graph.node(*node).is_switch() && far != nullptr && far->peer;
  });
}

std::vector<MetricFamily> LinkHistory::update(const Snapshot& snapshot, const NodeNameMap& names) {
  const Graph& graph = snapshot.graph();
  note(graph, names);
  std::erase_if(switches_,
                [&](const auto& each) { return !graph.find(each.first) && was_replaced(graph, each.second); });
  Writer writer{*this, snapshot};
  std::unordered_set<Guid> port_guids, named;
  for (auto& [guid, seen] : switches_) {
    forget_moved_cables(graph, guid, seen);
    named.insert(guid);
    for (const Cable& cable : seen.cables) named.insert(cable.far_node);
    // Prometheus cannot take one series twice.
    if (port_guids.insert(seen.port_guid).second) writer.add_switch(guid, seen);
  }
  for (auto* by_node : {&names_, &hosts_})
    std::erase_if(*by_node, [&](const auto& each) { return !named.contains(each.first); });
  std::vector<MetricFamily> all;
  for (MetricFamily* family : {&writer.host_info, &writer.switch_up, &writer.port_up, &writer.down_info})
    all.push_back(std::move(*family));
  return all;
}

}  // namespace ibx
