#include "check/evidence/link_changes.h"

#include <set>

#include "model/naming/host_name.h"
#include "report/failures.h"

namespace ibx::check {
namespace {

void add_changes_of_interval(const Layout& layout, const Graph& earlier, std::vector<LinkChange>& changes) {
  const Graph& graph = layout.graph;
  for (NodeIndex index = 0; index < graph.size(); ++index) {
    const Node& node = graph.node(index);
    const auto was = earlier.find(node.guid());
    // Discovery reads an adapter's port only while its link is up, unless it is the local one.
    if (!was || (!node.is_switch() && index != graph.origin().node)) continue;
    for (unsigned number = 1; number <= std::min(node.port_count(), earlier.node(*was).port_count()); ++number) {
      const Port &present = node.ports[number], &past = earlier.node(*was).ports[number];
      if (!present.info || !past.info || present.link_up() == past.link_up()) continue;
      PlaceEnd far;
      if (past.peer) far = layout.end_in(earlier, *past.peer);
      if (present.peer) far = layout.end_at(*present.peer);
      changes.push_back({{index, static_cast<PortNumber>(number)},
                         std::move(far),
                         present.link_up() ? "came up during the interval" : "went down during the interval"});
    }
  }
}

}  // namespace

PlaceEnd far_end_of(const Layout& layout, const Failure::FarEnd& far) {
  if (const auto port = layout.graph.find(far.guid, far.port)) return layout.end_at(*port);
  // The record has no node type. A host's name has a second word, for the adapter.
  LinkEnd end = end_of(far, layout.names);
  const auto parts = parse_adapter_name(end.name.value_or(""));
  return layout.absent_end(std::move(end), parts && is_adapter_device_name(parts->adapter));
}

std::vector<LinkChange> find_link_changes(const Layout& layout, const Snapshot* earlier) {
  std::vector<LinkChange> changes;
  if (earlier != nullptr) add_changes_of_interval(layout, earlier->graph(), changes);
  for (const Failure& failure : layout.snapshot.topology.failures) {
    if (failure.kind != Failure::Kind::link_changed || !failure.behind) continue;
    const auto peer = layout.graph.port(*failure.behind).peer;
    PlaceEnd far = peer ? layout.end_at(*peer) : PlaceEnd();
    changes.push_back({*failure.behind, failure.far_end ? far_end_of(layout, *failure.far_end) : far, failure.reason});
  }
  std::set<PortRef> seen;
  std::erase_if(changes, [&](const LinkChange& change) {
    const bool is_new = seen.insert(layout.first_plane(change.port)).second;
    if (const auto far = change.far.ref()) seen.insert(layout.first_plane(*far));
    return !is_new;
  });
  return changes;
}

}  // namespace ibx::check
