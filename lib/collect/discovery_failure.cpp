#include "collect/discovery.h"

namespace ibx {

std::string_view to_string(DiscoveryFailure::Kind kind) {
  constexpr std::array<std::string_view, 9> names{"no_answer",      "refused",      "bad_data",
                                                  "duplicate_guid", "hop_limit",    "too_large",
                                                  "local_port",     "link_changed", "unreachable"};
  return names.at(raw(kind));
}

std::string describe(const DiscoveryFailure& failure, const Graph& graph, const NodeNamer& name_of) {
  const auto label = [&](const Node& node) {
    const std::string name = name_of(node);
    return name.empty() ? to_string(node.guid()) : fmt::format("\"{}\"", name);
  };
  const auto quoted = [&](NodeIndex index) { return label(graph.node(index)); };
  if (failure.kind == DiscoveryFailure::Kind::link_changed && failure.via) {
    std::string far;
    if (failure.far_end) {
      Node node;
      node.info.set(NodeInfo::guid, failure.far_end->guid);
      node.description = failure.far_end->description.value_or(NodeDescription());
      far = fmt::format(" to {} port {}", label(node), failure.far_end->port);
    }
    return fmt::format("the link from {} port {}{} (route {}): {}", quoted(failure.via->node), failure.via->port, far,
                       to_string(failure.route), failure.reason);
  }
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
