#include "collect/discovery_json.h"

#include "formats/record_writer.h"
#include "report/graph_json.h"

namespace ibx {

void write_json_failures(JsonWriter& json, const Discovery& discovery, const NodeNameMap& names) {
  const Graph& graph = discovery.graph;
  const auto failures = json.key("failures").array();
  for (const DiscoveryFailure& failure : discovery.failures) {
    const auto object = json.object();
    json.member("kind", to_string(failure.kind));
    json.key("behind");
    failure.via ? write_json_end(json, graph, names, *failure.via) : json.value(nullptr);
    const auto far_guid = failure.far_end ? std::optional(failure.far_end->guid) : std::nullopt;
    json.member("guid", failure.node ? std::optional(graph.node(*failure.node).guid()) : far_guid);
    json.member("route", to_string(failure.route));
    json.member("attribute", failure.attribute);
    json.member("port", failure.port);
    json.member("message", describe(failure, graph, [&](const Node& node) { return name_of(node, names); }));
  }
}

}  // namespace ibx
