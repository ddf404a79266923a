#include "fabric/discovery.h"

namespace ibx {

std::string_view to_string(DiscoveryFailure::Kind kind) {
  constexpr std::array<std::string_view, 7> names{"no_answer", "refused",   "bad_data",  "duplicate_guid",
                                                  "hop_limit", "too_large", "local_port"};
  return names.at(raw(kind));
}

std::string describe(const DiscoveryFailure& failure, const Graph& graph, const NodeNamer& name_of) {
  const auto quoted = [&](NodeIndex index) { return fmt::format("\"{}\"", name_of(graph.node(index))); };
  const bool duplicate = failure.kind == DiscoveryFailure::Kind::duplicate_guid;
  std::string who = "the local node";
  if (failure.via) {
    const bool has_name = failure.node && !duplicate && !name_of(graph.node(*failure.node)).empty();
    who = fmt::format("{} behind {} port {}", has_name ? quoted(*failure.node) : "the node", quoted(failure.via->node),
                      failure.via->port);
  }
  who += fmt::format(" (route {})", to_string(failure.route));
  if (duplicate && failure.node) {
    const Node& first = graph.node(*failure.node);
    return fmt::format("duplicate GUID: {} has {}, as does {} (route {}); {}", who, to_string(first.guid()),
                       quoted(*failure.node), to_string(first.route), failure.reason);
  }
  return fmt::format("{}: {}{}: {}", who, failure.attribute,
                     failure.port ? fmt::format(" of port {}", *failure.port) : "", failure.reason);
}

}  // namespace ibx
