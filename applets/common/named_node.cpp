#include "applets/common/named_node.h"

namespace ibx::applets {

Result<NamedNodes> find_named_nodes(std::vector<Snapshot>& fabrics, const TypedAddress& address,
                                    const NodeNameMap& names) {
  std::optional<Error> miss;
  std::vector<std::string> vias;
  size_t place = 0;
  NamedNodes named{};
  for (size_t i = 0; i < fabrics.size(); ++i) {
    if (std::holds_alternative<Route>(address) && fabrics[i].topology.is_dump()) {
      return usage_error("a directed route needs a live fabric or a snapshot, not this file");
    }
    const Directory directory(fabrics[i].graph(), names);
    const auto found = directory.find_nodes(address);
    if (!found) {
      if (!miss || found.error().is_ambiguous) miss = found.error();
      continue;
    }
    named = {*found, {}, !fabrics[i].complete() && directory.may_lack_adapters(address, *found)};
    vias.push_back(fabrics[i].via);
    place = i;
  }
  if (vias.empty()) return Failed(miss.value_or(Error{"no node was found"}));
  IBX_TRY(check_one_fabric(vias, "choose a node"));
  for (const EndPort& port : named.ports) named.choice.add(port.node_guid);
  std::swap(fabrics.front(), fabrics[place]);
  fabrics.resize(1);
  return named;
}

}  // namespace ibx::applets
