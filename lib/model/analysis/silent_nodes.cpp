#include "model/analysis/silent_nodes.h"

namespace ibx {
namespace {

class SilentNodeRestorer {
 public:
  SilentNodeRestorer(Graph& now, const Graph& before) : now_(now), before_(before), lids_in_use_(now) {}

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
    const bool has_own_lid = old.end_port(was.port) != 0 || was.port == 0;
    if (port.info || (has_own_lid && lids_in_use_.find(old.lid(was.port)))) return;
    port.info = old.ports[was.port].info;
    port.fdr10 = old.ports[was.port].fdr10;
    port.fdr10_unread = old.ports[was.port].fdr10_unread;
  }

  Graph& now_;
  const Graph& before_;
  LidIndex lids_in_use_;  // by the ports that answered
};

}  // namespace

void restore_silent_nodes(Graph& now, const Graph& before) { SilentNodeRestorer(now, before).run(); }

}  // namespace ibx
