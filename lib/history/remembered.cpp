#include "history/remembered.h"

#include <algorithm>
#include <set>

#include "model/naming/host_name.h"

namespace ibx::history {
namespace {

template <typename... Values>
uint64_t hash_of(Values... values) {
  const std::array<uint64_t, sizeof...(values)> words{static_cast<uint64_t>(values)...};
  return std::hash<std::string_view>()({reinterpret_cast<const char*>(words.data()), sizeof words});
}

class LossRestorer {
 public:
  LossRestorer(Graph& now, const Graph& before, const KeepsLink& is_kept)
      : now_(now), before_(before), is_kept_(is_kept), present_(now.size()) {
    for (const Node& node : now.nodes()) {
      if (!before.find(node.guid()) && has_own_name(node)) new_names_.emplace(node.description.text());
    }
  }

  // The loop also reaches the nodes that it appends.
  void run() {
    for (NodeIndex index = 0; index < now_.size(); ++index) {
      const auto earlier = before_.find(now_.node(index).guid());
      if (!earlier) continue;
      const Node& old = before_.node(*earlier);
      if (!has_own_name(now_.node(index)) && !old.description_unread) {
        now_.node(index).description = old.description;
        now_.node(index).description_unread = false;
      }
      for (unsigned number = 1; number <= std::min(old.port_count(), now_.node(index).port_count()); ++number) {
        const auto port = static_cast<PortNumber>(number);
        if (const auto far = old.ports[number].peer) restore({index, port}, {*earlier, port}, *far);
      }
    }
  }

 private:
  static bool has_own_name(const Node& node) {
    return !node.description_unread && !is_factory_description(node.description.text());
  }

  // Of a node that is gone: a new one has its name or, for a switch, one of its trunks.
  [[nodiscard]] bool was_replaced(const Node& old) const {
    if (new_names_.contains(std::string(old.description.text()))) return true;
    return old.is_switch() && std::ranges::any_of(old.ports, [this](const Port& port) {
             const auto far = port.peer ? same_port(before_, *port.peer, now_) : std::nullopt;
             const auto taker = far && now_.node(far->node).is_switch() ? now_.port(*far).peer : std::nullopt;
             return taker && taker->node < present_ && !before_.find(now_.node(taker->node).guid());
           });
  }

  void restore(PortRef here, PortRef was, PortRef old_far) {
    std::optional<PortRef> far = same_port(before_, old_far, now_);
    if (const auto peer = now_.port(here).peer) {
      if (peer == far && !is_kept_ && now_.rate(here).falls_short_of(before_.rate(was)))
        take_ports(here, was, *peer, old_far);
      return;
    }
    if (is_kept_ && !is_kept_(before_, was) && !is_kept_(before_, old_far)) return;
    const Node& old = before_.node(old_far.node);
    if (!now_.find(old.guid()) && !was_replaced(old) && now_.has_room_for(old.port_count())) {
      far = {now_.add(old.info), old_far.port};
      now_.node(far->node).description = old.description;
      now_.node(far->node).description_unread = old.description_unread;
      take_port({far->node, 0}, {old_far.node, 0});
    }
    if (!far || *far == here || now_.port(*far).peer) return;
    now_.connect(here, *far);
    take_ports(here, was, *far, old_far);
  }

  void take_ports(PortRef here, PortRef was, PortRef far, PortRef old_far) {
    take_port(here, was);
    take_port(far, old_far);
  }

  void take_port(PortRef here, PortRef was) {
    const std::optional<PortRef> peer = now_.port(here).peer;
    now_.port(here) = before_.port(was);
    now_.port(here).peer = peer;
  }

  Graph& now_;
  const Graph& before_;
  const KeepsLink& is_kept_;
  NodeIndex present_;
  std::set<std::string> new_names_;
};

}  // namespace

Managers with_lost_managers(const Snapshot& now, const Graph& remembered, const Snapshot& before) {
  Managers managers = now.managers.value_or(Managers());
  // One that has never told its state is not known to be a manager.
  std::erase_if(managers.all, [](const Manager& manager) { return !manager.port || !manager.info; });
  const bool has_master = std::ranges::any_of(managers.all, &Manager::is_master);
  const std::vector<Manager> earlier = before.managers.value_or(Managers()).all;
  for (Manager manager : earlier) {
    if (manager.port) manager.port = same_port(before.graph(), *manager.port, remembered);
    if (!manager.port || !manager.info) continue;
    const auto present = std::ranges::find(managers.all, manager.port, &Manager::port);
    if (present == managers.all.end()) {
      if (has_master) manager.info->set(SmInfo::state, SmState::standby);
      managers.all.push_back(manager);
    } else if (!has_master) {
      // The last master stays so until there is another, which is then seen to have taken over.
      *present = manager;
    }
  }
  return managers;
}

Snapshot with_losses(const Snapshot& now, const Snapshot& before, const KeepsLink& is_kept) {
  Snapshot all{.via = now.via, .time = now.time, .topology = {.graph = now.graph(), .source = Source::cache}};
  LossRestorer(all.topology.graph, before.graph(), is_kept).run();
  all.managers = with_lost_managers(now, all.graph(), before);
  std::vector<PortReading>& readings = all.counters.emplace().ports;
  for (const PortReading& reading : before.counters ? before.counters->ports : std::span<const PortReading>()) {
    const auto port = same_port(before.graph(), reading.port, all.graph());
    // A port that is no longer linked goes on counting unseen.
    if (port && all.graph().node(port->node).is_linked(port->port)) readings.emplace_back(reading).port = *port;
  }
  std::ranges::sort(readings, {}, &PortReading::port);
  readings.erase(
      std::unique(readings.begin(), readings.end(), [](const auto& a, const auto& b) { return a.port == b.port; }),
      readings.end());
  return all;
}

uint64_t digest_of(const Graph& graph, const Managers& managers) {
  uint64_t sum = 0;
  for (const Manager& manager : managers.all) {
    const SmInfo info = manager.info.value_or(SmInfo());
    sum += hash_of(manager.port ? graph.port(*manager.port).guid : Guid{}, manager.info.has_value(),
                   info.get(SmInfo::state), info.get(SmInfo::priority));
  }
  return sum;
}

uint64_t digest_of(const Snapshot& remembered) {
  const Graph& graph = remembered.graph();
  uint64_t sum = remembered.managers ? digest_of(graph, *remembered.managers) : 0;
  for (const Node& node : graph.nodes()) {
    sum += hash_of(node.guid(), std::hash<std::string_view>()(node.description.text()));
    for (unsigned number = 1; number <= node.port_count(); ++number) {
      const auto peer = node.ports[number].peer;
      if (!peer) continue;
      const LinkRate rate = node.rate(static_cast<PortNumber>(number));
      sum += hash_of(node.guid(), number, graph.node(peer->node).guid(), peer->port, rate.lanes, rate.speed);
    }
  }
  return sum;
}

}  // namespace ibx::history
