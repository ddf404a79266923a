#include "collect/silent_names.h"

#include <algorithm>

#include "wire/sa_records.h"

namespace ibx {
namespace {

bool can_ask_about(const Graph& graph, const Failure& failure) {
  return failure.kind == Failure::Kind::no_answer && failure.behind && !failure.node &&
         !graph.port(*failure.behind).peer && is_unicast(graph.node(failure.behind->node).lid(failure.behind->port));
}

class SilentNodeNamer final : public Task {
 public:
  SilentNodeNamer(Engine& engine, Topology& topology, const SaSettings& settings, std::function<void()> done)
      : topology_(topology), done_(std::move(done)), options_{engine.options().timeout}, sa_(engine, settings) {
    ask_more();
  }

 private:
  void ask_more() {
    constexpr size_t most_at_once = 8;  // the SA of a sick fabric is busy
    for (; awaited_ < most_at_once && next_ < topology_.failures.size(); ++next_) {
      if (Failure& failure = topology_.failures[next_]; can_ask_about(topology_.graph, failure)) ask_for_link(failure);
    }
    if (awaited_ == 0) std::exchange(done_, nullptr)();
  }

  void ask_for_link(Failure& failure) {
    ++awaited_;
    const PortRef near = failure.behind.value_or(PortRef());
    SaQuery<LinkRecord> query;
    query.where(LinkRecord::from_lid, topology_.graph.node(near.node).lid(near.port));
    query.where(LinkRecord::from_port, near.port);
    const auto then = [this, &failure](const SaResult<LinkRecord>& link) {
      link ? ask_for_node(failure, *link) : end_question(link.error().sa_absent());
    };
    sa_.get(query, then, options_);
  }

  void ask_for_node(Failure& failure, const LinkRecord& link) {
    if (!is_unicast(link.get(LinkRecord::to_lid))) return end_question(false);
    const auto then = [this, &failure, port = link.get(LinkRecord::to_port)](const SaResult<NodeRecord>& node) {
      if (node && is_believable(node->get(NodeRecord::node_guid), port)) {
        failure.far_end = {node->get(NodeRecord::node_guid), port, node->part(NodeRecord::description)};
      }
      end_question(!node && node.error().sa_absent());
    };
    sa_.get(SaQuery<NodeRecord>().where(NodeRecord::lid, link.get(LinkRecord::to_lid)), then, options_);
  }

  // The SA's records are as old as its last sweep, and that port may have been seen elsewhere since.
  [[nodiscard]] bool is_believable(Guid guid, PortNumber port) const {
    const Graph& graph = topology_.graph;
    const auto seen = graph.find(guid);
    return guid != Guid{} && (!seen || (port <= graph.node(*seen).port_count() && !graph.port({*seen, port}).peer));
  }

  void end_question(bool sa_is_absent) {
    --awaited_;
    if (sa_is_absent) next_ = topology_.failures.size();
    ask_more();
  }

  Topology& topology_;
  std::function<void()> done_;
  SaCallOptions options_;
  size_t next_ = 0, awaited_ = 0;
  SaClient sa_;
};

}  // namespace

bool has_silent_ports(const Topology& topology) {
  return topology.source == Source::smps &&
         std::ranges::any_of(topology.failures, [&](const Failure& one) { return can_ask_about(topology.graph, one); });
}

std::unique_ptr<Task> start_naming_silent_nodes(Engine& engine, Topology& topology, const SaSettings& settings,
                                                std::function<void()> done) {
  return std::make_unique<SilentNodeNamer>(engine, topology, settings, std::move(done));
}

}  // namespace ibx
