#include "collect/silent_names.h"

#include <algorithm>
#include <map>

#include "wire/sa_records.h"

namespace ibx {
namespace {

// Each costs the SA two queries. For more, two whole tables are less work.
constexpr std::ptrdiff_t most_asked_about_singly = 32;

bool can_ask_about(const Graph& graph, const Failure& failure) {
  return failure.kind == Failure::Kind::no_answer && failure.behind && !failure.node &&
         !graph.port(*failure.behind).peer && is_unicast(graph.node(failure.behind->node).lid(failure.behind->port));
}

class SilentNodeNamer final : public Task {
 public:
  SilentNodeNamer(Engine& engine, Topology& topology, const SaSettings& settings, std::function<void()> done)
      : topology_(topology), done_(std::move(done)), options_{engine.options().timeout}, sa_(engine, settings) {
    const auto is_silent = [&topology](const Failure& failure) { return can_ask_about(topology.graph, failure); };
    if (std::ranges::count_if(topology.failures, is_silent) > most_asked_about_singly) {
      ask_for_tables();
    } else {
      ask_more();
    }
  }

 private:
  void ask_for_tables() {
    sa_.get_table(
        SaQuery<LinkRecord>(),
        [this](SaResult<std::vector<LinkRecord>> links) {
          if (!links) return std::exchange(done_, nullptr)();
          links_ = *std::move(links);
          sa_.get_table(SaQuery<NodeRecord>(), [this](const SaResult<std::vector<NodeRecord>>& nodes) {
            if (nodes) name_all(*nodes);
            std::exchange(done_, nullptr)();
          });
        },
        options_);
  }

  void name_all(std::span<const NodeRecord> nodes) {
    std::map<Lid, const NodeRecord*> node_at;
    for (const NodeRecord& node : nodes) node_at[node.get(NodeRecord::lid)] = &node;
    std::map<std::pair<Lid, PortNumber>, const LinkRecord*> link_from;
    for (const LinkRecord& link : links_)
      link_from[{link.get(LinkRecord::from_lid), link.get(LinkRecord::from_port)}] = &link;
    for (Failure& failure : topology_.failures) {
      if (!can_ask_about(topology_.graph, failure)) continue;
      const PortRef near = failure.behind.value_or(PortRef());
      const auto link = link_from.find({topology_.graph.node(near.node).lid(near.port), near.port});
      if (link == link_from.end() || !is_unicast(link->second->get(LinkRecord::to_lid))) continue;
      const auto node = node_at.find(link->second->get(LinkRecord::to_lid));
      if (node != node_at.end()) name(failure, *node->second, link->second->get(LinkRecord::to_port));
    }
  }

  void name(Failure& failure, const NodeRecord& node, PortNumber port) const {
    const Guid guid = node.get(NodeRecord::node_guid);
    if (is_believable(guid, port)) failure.far_end = {guid, port, node.part(NodeRecord::description)};
  }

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
      if (link) {
        ask_for_node(failure, *link);
      } else {
        end_question(link.error().sa_absent());
      }
    };
    sa_.get(query, then, options_);
  }

  void ask_for_node(Failure& failure, const LinkRecord& link) {
    if (!is_unicast(link.get(LinkRecord::to_lid))) return end_question(false);
    const auto then = [this, &failure, port = link.get(LinkRecord::to_port)](const SaResult<NodeRecord>& node) {
      if (node) name(failure, *node, port);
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
  std::vector<LinkRecord> links_;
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
