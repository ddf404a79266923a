#include "resolve/directory.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "base/text.h"
#include "model/analysis/neighbourhood.h"
#include "model/hosts.h"
#include "model/naming/host_name.h"
#include "model/tiers.h"

namespace ibx {
namespace {

constexpr size_t max_listed_candidates = 20;

template <typename... Args>
tl::unexpected<LookupError> not_found(fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected(LookupError{fmt::format(format, std::forward<Args>(args)...)});
}

std::vector<EndPort> lowest_of_each_node(std::vector<EndPort> ports) {
  const auto same_node = [](const EndPort& a, const EndPort& b) { return a.node == b.node; };
  ports.erase(std::unique(ports.begin(), ports.end(), same_node), ports.end());
  return ports;
}

}  // namespace

Directory::Directory(std::span<const NodeRecord> records, const NodeNameMap& names, uint64_t subnet_prefix)
    : names_(names), subnet_prefix_(subnet_prefix) {
  std::unordered_map<Guid, NodeIndex> nodes;
  ports_.reserve(records.size());
  for (const NodeRecord& record : records) {
    const bool is_switch = record.get(NodeRecord::type) == NodeType::switch_node;
    const Guid guid = record.get(NodeRecord::node_guid);
    ports_.push_back({.node_guid = guid,
                      .port_guid = record.get(NodeRecord::port_guid),
                      .number = is_switch ? PortNumber{0} : record.get(NodeRecord::port),
                      .lid = record.get(NodeRecord::lid),
                      .description = std::string(record.description_text()),
                      .type = record.get(NodeRecord::type),
                      .node = nodes.try_emplace(guid, static_cast<NodeIndex>(nodes.size())).first->second});
  }
  if (!std::ranges::is_sorted(ports_, {}, &EndPort::ref)) std::ranges::sort(ports_, {}, &EndPort::ref);
}

Directory::Directory(const Graph& graph, const NodeNameMap& names) : names_(names), graph_(&graph) {
  for (const PortRef end : graph.end_ports()) {
    const Node& node = graph.node(end.node);
    ports_.push_back({node.guid(), graph.port(end).guid, end.port, node.lid(end.port), node.lmc(end.port),
                      std::string(node.description.text()), node.type(), end.node});
  }
  if (graph.size() == 0) return;
  subnet_prefix_ = graph.node(graph.origin().node).addressing_info(graph.origin().port).get(PortInfo::gid_prefix);
}

const NameIndex& Directory::index() const {
  if (index_) return *index_;
  if (graph_ != nullptr) return index_.emplace(*graph_, names_);
  NameIndex& index = index_.emplace();
  for (const EndPort& port : ports_) {
    if (port.node == index.size()) index.add(port.node_guid, port.type, port.description, names_);
  }
  return index;
}

std::string Directory::host_of(const EndPort& port) const {
  const auto parts = port.type == NodeType::adapter ? parse_adapter_name(name_of(port)) : std::nullopt;
  return parts ? parts->full_host : std::string();
}

Directory::Ports Directory::ports_where(const std::function<bool(const EndPort&)>& matches) const {
  Ports ports;
  std::ranges::copy_if(ports_, std::back_inserter(ports), matches);
  return ports;
}

Directory::Ports Directory::ports_of(std::span<const NodeIndex> nodes) const {
  Ports ports;
  for (const NodeIndex node : nodes) {
    ports.insert(ports.end(), std::ranges::lower_bound(ports_, node, {}, &EndPort::node),
                 std::ranges::upper_bound(ports_, node, {}, &EndPort::node));
  }
  return ports;
}

Lookup<Directory::Ports> Directory::of_one_node(Ports ports, std::string_view typed) const {
  if (ports.front().node == ports.back().node) return ports;
  Ports nodes = lowest_of_each_node(std::move(ports));
  std::ranges::stable_sort(nodes, {}, &EndPort::node_guid);
  std::vector<std::string> listed;
  for (const EndPort& port : nodes) {
    listed.push_back(fmt::format("\"{}\" (LID {}, GUID {})", name_of(port), raw(port.lid), to_string(port.port_guid)));
  }
  return tl::unexpected(LookupError{
      fmt::format("{} is ambiguous; it fits {} nodes: {}", typed, nodes.size(), some_of(listed, max_listed_candidates)),
      true});
}

Lookup<Directory::Ports> Directory::ports_at(Lid lid) const {
  Ports owners = ports_where([lid](const EndPort& port) {
    return port.lid != Lid{} && lid >= port.lid && raw(lid) - raw(port.lid) < (1 << port.lmc);
  });
  if (owners.empty()) return not_found("no port has LID {}", raw(lid));
  return of_one_node(std::move(owners), fmt::format("LID {}", raw(lid)));
}

Lookup<Directory::Ports> Directory::ports_at(Guid guid) const {
  Ports owners = ports_where([guid](const EndPort& port) { return port.port_guid == guid; });
  if (owners.empty()) owners = ports_where([guid](const EndPort& port) { return port.node_guid == guid; });
  if (owners.empty()) return not_found("no port or node has the GUID {}", to_string(guid));
  return of_one_node(std::move(owners), to_string(guid));
}

// Every port answers to the default prefix as well as to its subnet's.
Lookup<Directory::Ports> Directory::ports_at(const Gid& gid) const {
  if (subnet_prefix_ == 0 || gid.prefix == subnet_prefix_ || gid.prefix == default_subnet_prefix) {
    return ports_at(gid.guid);
  }
  return not_found("{} is not in this subnet, whose prefix is {}", to_string(gid), to_string(Gid{subnet_prefix_}));
}

Lookup<Directory::Ports> Directory::ports_at(const Route& route) const {
  if (graph_ == nullptr) return not_found("the SA knows nothing of directed routes; give a LID, GUID or name");
  const std::optional<PortRef> entry = end_of_route(*graph_, route);
  Ports ports = ports_where([&](const EndPort& port) { return entry && port.ref() == graph_->end_port(*entry); });
  if (ports.empty()) return not_found("no node answers at route {}", to_string(route));
  return ports;
}

Lookup<Directory::Ports> Directory::ports_at(const CombinedRoute& /*route*/) {
  return not_found("a combined route is no address here");
}

Lookup<Directory::Ports> Directory::ports_at(const NodeName& name) const {
  const std::vector<NodeIndex> nodes = index().closest(name.text);
  if (nodes.empty()) return not_found("{}", index().miss(name.text).value().message);
  Ports ports = ports_of(nodes);
  if (ports.empty()) return not_found("'{}' has no port in the fabric", name.text);
  return of_one_node(std::move(ports), fmt::format("'{}'", name.text));
}

Lookup<EndPort> Directory::find(const TypedAddress& address) const {
  return std::visit([this](const auto& typed) { return this->ports_at(typed); }, address).map([](const Ports& ports) {
    return ports.front();
  });
}

bool Directory::are_of_one_host(const Ports& ports) const {
  const std::string host = ports.empty() ? "" : host_of(ports.front());
  return !host.empty() && std::ranges::all_of(ports, [&](const EndPort& port) { return host_of(port) == host; });
}

Lookup<Directory::Ports> Directory::find_all(const TypedAddress& address) const {
  if (const auto* name = std::get_if<NodeName>(&address)) {
    // "n1" fits hosts of that name in two domains, and then means the one that it fits more closely.
    for (const std::vector<NodeIndex>& nodes : {index().all(name->text), index().closest(name->text)}) {
      Ports ports = ports_of(nodes);
      if (!are_of_one_host(ports)) continue;
      std::ranges::stable_sort(ports, naturally_before, [this](const EndPort& port) { return name_of(port); });
      return ports;
    }
  }
  return std::visit([this](const auto& typed) { return this->ports_at(typed); }, address);
}

Lookup<Directory::Ports> Directory::find_nodes(const TypedAddress& address) const {
  return find_all(address).map(lowest_of_each_node);
}

bool Directory::may_lack_adapters(const TypedAddress& address, std::span<const EndPort> found) const {
  const auto* name = std::get_if<NodeName>(&address);
  if (name == nullptr || found.empty()) return false;
  // "gpu07 mlx5_0" means that adapter alone.
  const auto typed = parse_adapter_name(name->text);
  return (!typed || typed->adapter.empty()) && may_lack_adapters(found);
}

bool Directory::may_lack_adapters(std::span<const EndPort> found) const {
  if (std::ranges::count(found, NodeType::adapter, &EndPort::type) == 0) return false;
  std::unordered_map<std::string, size_t> ports_by_host;
  for (const EndPort& port : ports_) ++ports_by_host[host_of(port)];
  struct Series {
    size_t hosts = 0, most_ports = 0;
  };
  std::map<std::string, Series> all_series;
  for (const auto& [host, ports] : ports_by_host) {
    if (host.empty()) continue;
    Series& series = all_series[series_of(host)];
    series = {series.hosts + 1, std::max(series.most_ports, ports)};
  }
  return std::ranges::any_of(found, [&](const EndPort& port) {
    const std::string host = host_of(port);
    const Series& series = all_series[series_of(host)];
    return !host.empty() && (series.hosts == 1 || ports_by_host[host] < series.most_ports);
  });
}

Result<std::set<Guid>> Directory::nodes_called(std::string_view name) const {
  std::set<Guid> nodes;
  for (const EndPort& port : ports_of(index().closest(name))) nodes.insert(port.node_guid);
  if (nodes.empty()) return index().miss(name);
  return nodes;
}

}  // namespace ibx
