#include "model/hosts.h"

#include <algorithm>
#include <unordered_map>

#include "model/naming/host_name.h"
#include "model/naming/names.h"
#include "model/tiers.h"

namespace ibx {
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
  const auto found = std::ranges::find(adapters, adapter, &HostAdapter::name);
  return found == adapters.end() ? nullptr : &*found;
}

bool Host::is_several() const { return std::ranges::adjacent_find(adapters, {}, &HostAdapter::name) != adapters.end(); }

std::string series_of(std::string host_name) {
  std::erase_if(host_name, [](char c) { return c >= '0' && c <= '9'; });
  return host_name;
}

Hosts::Hosts(const Graph& graph, const NodeNameMap& names) : places_(graph.size(), no_host) {
  std::unordered_map<std::string, size_t> by_name;
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    const Node& node = graph.node(index);
    if (!is_host_adapter(node)) continue;
    const auto cabled = std::ranges::find_if(node.ports, [](const Port& port) { return port.peer.has_value(); });
    auto named = cabled == node.ports.end() ? std::nullopt : name_or_localhost(node, names);
    if (!named) continue;
    const auto [place, is_new] = by_name.try_emplace(named->full_host, hosts_.size());
    if (is_new) hosts_.push_back({std::move(named->host), std::move(named->full_host)});
    const PortRef port{index, static_cast<PortNumber>(cabled - node.ports.begin())};
    hosts_[place->second].adapters.push_back({std::move(named->adapter), port, *cabled->peer});
  }
  std::ranges::sort(hosts_, naturally_before, &Host::full_name);
  for (uint32_t place = 0; place < hosts_.size(); ++place) {
    std::ranges::stable_sort(hosts_[place].adapters, naturally_before, &HostAdapter::name);
    for (const HostAdapter& adapter : hosts_[place].adapters) places_[adapter.port.node] = place;
  }
}

const HostAdapter* Hosts::adapter_at(NodeIndex node) const {
  const Host* host = of(node);
  if (host == nullptr) return nullptr;
  return &*std::ranges::find(host->adapters, node, [](const HostAdapter& adapter) { return adapter.port.node; });
}

}  // namespace ibx
