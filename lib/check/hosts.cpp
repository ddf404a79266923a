#include "check/hosts.h"

#include <algorithm>
#include <unordered_map>

#include "model/host_name.h"
#include "model/names.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

std::optional<AdapterName> name_or_localhost(const Node& node, const NodeNameMap& names) {
  if (auto named = adapter_name_of(node, names)) return named;
  const std::string name = name_of(node, names);
  const size_t blank = name.find(' ');
  if (!name.starts_with("localhost") || blank == std::string::npos) return std::nullopt;
  return AdapterName{"localhost", "localhost", name.substr(blank + 1)};
}

}  // namespace

const HostAdapter* Host::find(std::string_view adapter) const {
  const auto found = std::ranges::lower_bound(adapters, adapter, std::less<>(), &HostAdapter::name);
  return found != adapters.end() && found->name == adapter ? &*found : nullptr;
}

Hosts::Hosts(const Graph& graph, const NodeNameMap& names) : host_of(graph.size()), unclaimed_at(graph.size()) {
  std::unordered_map<std::string, size_t> places;
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    const Node& node = graph.node(index);
    if (!is_host_adapter(node)) continue;
    const auto cabled = std::ranges::find_if(
        node.ports, [&](const Port& port) { return port.peer && graph.node(port.peer->node).is_switch(); });
    if (cabled == node.ports.end()) continue;
    const PortRef leaf_port = cabled->peer.value_or(PortRef());
    auto named = name_or_localhost(node, names);
    if (!named) {
      ++unclaimed_at[leaf_port.node];
      continue;
    }
    const auto [place, is_new] = places.try_emplace(named->full_host, all.size());
    if (is_new) all.push_back({std::move(named->full_host)});
    all[place->second].adapters.push_back(
        {std::move(named->adapter), {index, static_cast<PortNumber>(cabled - node.ports.begin())}, leaf_port});
  }
  for (Host& host : all) {
    std::ranges::sort(host.adapters, {}, &HostAdapter::name);
    const bool is_several = std::ranges::adjacent_find(host.adapters, {}, &HostAdapter::name) != host.adapters.end();
    if (!is_several && !host.is_localhost()) continue;
    for (const HostAdapter& adapter : host.adapters) ++unclaimed_at[adapter.leaf_port.node];
    if (is_several) host.adapters.clear();
  }
  std::erase_if(all, [](const Host& host) { return host.adapters.empty(); });
  for (const Host& host : all) {
    for (const HostAdapter& adapter : host.adapters) host_of[adapter.port.node] = &host;
  }
}

}  // namespace ibx::check
