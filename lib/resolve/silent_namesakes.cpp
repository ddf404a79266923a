#include "resolve/silent_namesakes.h"

#include <algorithm>

#include "base/text.h"
#include "collect/sa_topology.h"
#include "collect/silent_names.h"
#include "model/baseline.h"

namespace ibx {
namespace {

// Whether the SA still has a record of every node that discovery could not name. It drops a silent one when it sweeps.
bool sa_knows_silent_nodes(const Topology& topology, std::span<const NodeRecord> records) {
  const Graph& graph = topology.graph;
  const auto hides_unidentified_node = [&graph](const Failure& failure) {
    return failure.behind && !failure.node && !graph.port(*failure.behind).peer && !failure.far_end;
  };
  const auto is_unknown_to_sa = [&records](const Node& node) {
    return node.description_unread && std::ranges::none_of(records, [&node](const NodeRecord& record) {
             return record.get(NodeRecord::node_guid) == node.guid();
           });
  };
  return std::ranges::none_of(topology.failures, hides_unidentified_node) &&
         std::ranges::none_of(graph.nodes(), is_unknown_to_sa);
}

}  // namespace

Result<> check_no_silent_namesake(Engine& engine, std::string_view name, const EndPort& found, const NodeNameMap& names,
                                  const SaSettings& sa, const Topology* known) {
  const std::string whole_name = names.name_of(found.node_guid, found.description);
  const bool is_whole = name_key(name) == name_key(whole_name) || name_key(name) == name_key(found.description);
  if (is_whole || found.type == NodeType::switch_node) return {};

  Topology topology = known != nullptr ? *known : find_topology(engine, {.ask_for_fdr10 = false, .sa = sa});
  std::set<Guid> called = Directory(topology.graph, names).nodes_called(name).value_or(std::set<Guid>());
  bool is_in_doubt = false;
  if (!topology.failures.empty()) {
    if (has_silent_ports(topology)) {
      wait_for_task<bool>(engine.loop(), [&](auto done) {
        return start_naming_silent_nodes(engine, topology, sa, [done] { done(true); });
      });
    }
    const auto records = SaClient(engine, sa).fetch_table<NodeRecord>({});
    is_in_doubt = !records || !sa_knows_silent_nodes(topology, *records);
    if (records) called.merge(Directory(*records, names).nodes_called(name).value_or(std::set<Guid>()));
  }
  called.erase(found.node_guid);
  if (called.empty() && !is_in_doubt) return {};
  return fail(
      "nothing was changed: '{}' is ambiguous, since it {} an adapter that does not answer. The one that does is "
      "\"{}\"; give a whole name or a GUID",
      name, called.empty() ? "could also mean" : "also fits", whole_name);
}

}  // namespace ibx
