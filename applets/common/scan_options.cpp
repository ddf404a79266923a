#include "applets/common/scan_options.h"

#include "base/text.h"

namespace ibx::applets {

void ScanOptions::declare(CommandLine& line, std::string_view node_option_names, FabricSource& source) {
  line.option(node_option_names, "NODE", "Only the node with this port GUID or name, or this host's adapters", node_);
  line.option("-D,--Direct", "ROUTE", "Only the node at this directed route, such as 0,1,7",
              [this](std::string_view text) -> Result<> {
                route_ = parse_route(text);
                if (!route_) return usage_error("'{}' is not a directed route, such as 0,1,7", text);
                return {};
              });
  line.stock_file_name("--load-cache", "Take the topology from a cache", cache_);
  line.option("-o,--outstanding_smps", "COUNT", "Most SMPs in flight; 0 for no overall limit",
              [&source](std::string_view text) -> Result<> {
                const auto most = parse_number<unsigned>(text);
                if (!most) return usage_error("'{}' is not a number of SMPs", text);
                source.ports().engine_options().limit_smps(*most);
                return {};
              });
}

TypedAddress ScanOptions::address() const {
  if (route_) return *route_;
  if (const std::optional<Guid> guid = parse_guid(node_)) return *guid;
  return NodeName{node_};
}

Result<std::optional<NamedNodes>> ScanOptions::find(const Context& context, std::vector<Snapshot>& fabrics,
                                                    const NodeNameMap& names) const {
  Result<NamedNodes> found = find_named_nodes(fabrics, address(), names);
  if (found) return *std::move(found);
  if (found.error().is_usage || !std::holds_alternative<Guid>(address())) return Failed(found.error());
  context.report(found.error().message);
  fabrics.clear();
  return std::nullopt;
}

}  // namespace ibx::applets
