#include "resolve/directory.h"

#include <map>

#include "base/text.h"
#include "model/name_index.h"

namespace ibx {
namespace {

constexpr size_t max_listed_candidates = 20;

// The lowest port of each node that matches.
using Candidates = std::map<Guid, const EndPort*>;

Candidates nodes_where(const std::vector<EndPort>& ports, const std::function<bool(const EndPort&)>& matches) {
  Candidates candidates;
  for (const EndPort& port : ports) {
    if (!matches(port)) continue;
    const EndPort*& lowest = candidates[port.node_guid];
    if (lowest == nullptr || port.number < lowest->number) lowest = &port;
  }
  return candidates;
}

Failed ambiguous(std::string_view what, const Candidates& candidates, const NodeNameMap& names) {
  std::vector<std::string> listed;
  for (const auto& [node_guid, port] : candidates) {
    if (listed.size() == max_listed_candidates) {
      listed.push_back(fmt::format("and {} more", candidates.size() - max_listed_candidates));
      break;
    }
    listed.push_back(fmt::format("\"{}\" (LID {}, GUID {})", names.name_of(node_guid, port->description),
                                 raw(port->lid), to_string(port->port_guid)));
  }
  return fail("{} is ambiguous; it fits {} nodes: {}", what, candidates.size(), join(listed, ", "));
}

}  // namespace

Directory::Directory(std::span<const NodeRecord> records) {
  for (const NodeRecord& record : records) {
    const bool is_switch = record.get(NodeRecord::type) == NodeType::switch_node;
    ports_.push_back({.node_guid = record.get(NodeRecord::node_guid),
                      .port_guid = record.get(NodeRecord::port_guid),
                      .number = is_switch ? PortNumber{0} : record.get(NodeRecord::port),
                      .lid = record.get(NodeRecord::lid),
                      .description = std::string(record.description_text()),
                      .type = record.get(NodeRecord::type)});
  }
}

Directory::Directory(const Graph& graph) {
  for (const PortRef end : graph.end_ports()) {
    const Node& node = graph.node(end.node);
    for (const PortNumber number : node.planes(end.port)) {
      const auto route = graph.route_to({end.node, number});
      if (!route) continue;
      ports_.push_back({node.guid(), node.ports[number].guid, number, node.lid(number), node.lmc(number),
                        std::string(node.description.text()), route, node.type()});
    }
  }
}

Result<EndPort> Directory::find(Lid lid) const {
  const auto owners = nodes_where(ports_, [lid](const EndPort& port) {
    return port.lid != Lid{} && lid >= port.lid && raw(lid) - raw(port.lid) < (1 << port.lmc);
  });
  if (owners.empty()) return fail("no port has LID {}", raw(lid));
  if (owners.size() > 1) return ambiguous(fmt::format("LID {}", raw(lid)), owners, {});
  return *owners.begin()->second;
}

Result<EndPort> Directory::find(Guid guid) const {
  auto owners = nodes_where(ports_, [guid](const EndPort& port) { return port.port_guid == guid; });
  if (owners.empty()) owners = nodes_where(ports_, [guid](const EndPort& port) { return port.node_guid == guid; });
  if (owners.empty()) return fail("no port or node has the GUID {}", to_string(guid));
  if (owners.size() > 1) return ambiguous(to_string(guid), owners, {});
  return *owners.begin()->second;
}

Result<std::set<Guid>> Directory::nodes_called(std::string_view name, const NodeNameMap& names) const {
  NameIndex index;
  for (const EndPort& port : ports_) index.add(port.node_guid, port.type, port.description, names);
  std::set<Guid> nodes;
  for (const NodeIndex place : index.closest(name)) nodes.insert(ports_[place].node_guid);
  if (nodes.empty()) return index.miss(name);
  return nodes;
}

Result<EndPort> Directory::find(std::string_view name, const NodeNameMap& names) const {
  const std::set<Guid> called = IBX_TRY(nodes_called(name, names));
  const auto nodes = nodes_where(ports_, [&called](const EndPort& port) { return called.contains(port.node_guid); });
  if (nodes.size() > 1) return ambiguous(fmt::format("'{}'", name), nodes, names);
  return *nodes.begin()->second;
}

}  // namespace ibx
