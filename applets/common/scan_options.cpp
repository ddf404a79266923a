#include "applets/common/scan_options.h"

#include "model/neighbourhood.h"
#include "resolve/directory.h"

namespace ibx::applets {

void ScanOptions::declare(CommandLine& line, std::string_view node_option_names, FabricSource& source) {
  line.option(node_option_names, "NODE", "Only the node with this port GUID or name", node_);
  line.option("-D,--Direct", "ROUTE", "Only the node at this directed route, such as 0,1,7",
              [this](std::string_view text) -> Result<> {
                route_ = parse_route(text);
                if (!route_) return usage_error("'{}' is not a directed route, such as 0,1,7", text);
                return {};
              });
  line.file_name("--load-cache", "Take the topology from a cache", cache_);
  line.number("-o,--outstanding_smps", "COUNT", "Most SMPs in flight; 0 for no overall limit",
              source.ports().engine_options().max_smps);
}

Result<std::optional<PortRef>> ScanOptions::find(const Context& context, std::vector<Snapshot>& fabrics,
                                                 const NodeNameMap& names) const {
  Error miss;
  std::vector<std::string> vias;
  std::optional<PortRef> port;
  std::erase_if(fabrics, [&](const Snapshot& fabric) {
    const Result<PortRef> found = find_in(fabric.topology, names);
    if (found) {
      port = *found;
      vias.push_back(fabric.via);
    } else {
      miss = found.error();
    }
    return !found;
  });
  if (port) return check_one_fabric(vias, "choose a node").map([&port] { return port; });
  if (route_ || !parse_guid(node_)) return Failed(miss);
  context.report(miss.message);
  return std::nullopt;
}

Result<PortRef> ScanOptions::find_in(const Topology& topology, const NodeNameMap& names) const {
  const Graph& graph = topology.graph;
  if (route_) {
    if (topology.is_dump()) return usage_error("a directed route needs a live fabric or a snapshot, not this file");
    if (const auto end = end_of_route(graph, *route_)) return *end;
    return fail("no node answers at route {}", to_string(*route_));
  }
  const Directory directory(graph);
  const std::optional<Guid> guid = parse_guid(node_);
  const EndPort port = IBX_TRY(guid ? directory.find(*guid) : directory.find(node_, names));
  return PortRef{graph.find(port.node_guid).value(), port.number};
}

}  // namespace ibx::applets
