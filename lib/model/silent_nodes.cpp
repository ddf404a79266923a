#include "model/silent_nodes.h"

#include <unordered_set>

namespace ibx {
namespace {

bool holds_lid(const Node& node, size_t port) { return node.is_switch() == (port == 0); }

class SilentNodeRestorer {
 public:
  SilentNodeRestorer(Graph& now, const Graph& before) : now_(now), before_(before) {
    for (const Node& node : now_.nodes()) {
      for (unsigned number = 0; number <= node.port_count(); ++number) {
        const auto port = static_cast<PortNumber>(number);
        if (!holds_lid(node, port) || !node.ports[port].info) continue;
        for (unsigned path = 0; path < 1U << node.lmc(port); ++path) lids_in_use_.insert(raw(node.lid(port)) + path);
      }
    }
  }

  // The loop also reaches the nodes that it appends.
  void run() {
    for (NodeIndex index = 0; index < now_.size(); ++index) {
      const std::optional<NodeIndex> earlier = before_.find(now_.node(index).guid());
      if (earlier && same_shape(now_.node(index), before_.node(*earlier))) restore_node(index, *earlier);
    }
  }

 private:
  static bool same_shape(const Node& a, const Node& b) {
    return a.type() == b.type() && a.port_count() == b.port_count();
  }

  void restore_node(NodeIndex index, NodeIndex earlier) {
    const Node& old = before_.node(earlier);
    if (now_.node(index).description.text().empty()) {
      now_.node(index).description = old.description;
      now_.node(index).description_unread &= old.description_unread;
    }
    for (unsigned number = 0; number <= old.port_count(); ++number) {
      const PortRef here{index, static_cast<PortNumber>(number)};
      const PortRef was{earlier, here.port};
      const bool may_be_up = now_.port(here).info ? now_.port(here).link_up() : old.is_switch();
      if (const auto far = before_.port(was).peer; far && may_be_up && !now_.port(here).peer) restore_link(here, *far);
      if (now_.port(here).peer || (old.is_switch() && here.port == 0)) restore_port(here, was);
    }
  }

  void restore_link(PortRef here, PortRef old_far) {
    const Node& old = before_.node(old_far.node);
    std::optional<NodeIndex> node = now_.find(old.guid());
    if (!node && now_.has_room_for(old.port_count())) node = now_.add(old.info);
    if (!node || !same_shape(now_.node(*node), old)) return;
    const PortRef far{*node, old_far.port};
    if (far == here || now_.port(far).peer || (now_.port(far).info && !now_.port(far).link_up())) return;
    now_.connect(here, far);
    restore_port(far, old_far);
  }

  void restore_port(PortRef here, PortRef was) {
    Port& port = now_.port(here);
    const Node& old = before_.node(was.node);
    if (port.guid == Guid{}) port.guid = old.ports[was.port].guid;
    if (port.info || (holds_lid(old, was.port) && lids_in_use_.contains(raw(old.lid(was.port))))) return;
    port.info = old.ports[was.port].info;
    port.fdr10 = old.ports[was.port].fdr10;
    port.fdr10_unread = old.ports[was.port].fdr10_unread;
  }

  Graph& now_;
  const Graph& before_;
  std::unordered_set<unsigned> lids_in_use_;  // by the ports that answered
};

}  // namespace

void restore_silent_nodes(Graph& now, const Graph& before) { SilentNodeRestorer(now, before).run(); }

}  // namespace ibx
