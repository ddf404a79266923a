#include "collect/managers_view.h"

#include <algorithm>
#include <set>

#include "collect/port_access.h"
#include "collect/sa_topology.h"
#include "mad/batch.h"

namespace ibx {
namespace {

// Long enough for a healthy SA. If it is slower, the caller falls back to a discovery.
constexpr Duration prompt_answer = std::chrono::milliseconds(250);

bool are_alike(const PortInfo& a, const PortInfo& b, const PortInfo& capabilities, bool is_end_port) {
  const auto same = [&](const auto&... fields) { return ((a.get(fields) == b.get(fields)) && ...); };
  if (!same(PortInfo::state)) return false;
  if (is_end_port && !same(PortInfo::lid, PortInfo::lmc, PortInfo::sm_lid, PortInfo::capability_mask)) return false;
  return a.get(PortInfo::state) == PortState::down ||
         active_rate(a, capabilities, false) == active_rate(b, capabilities, false);
}

// SMPs whose answers must all be as expected. The first that is not ends the asking.
class Confirmation {
 public:
  Confirmation(Engine& engine, const Topology& view) : access_(view, engine.port()), batch_(engine) {}

  template <typename Attribute, typename Judge>
  void ask(PortRef port, uint32_t modifier, PortAccess::Way way, Judge is_as_expected) {
    const auto request = access_.get(port, Attribute::id, modifier, way);
    holds_ = holds_ && request.has_value();
    if (!holds_) return;
    batch_.submit(*request, [this, is_as_expected](const MadResult<Reply>& reply) {
      holds_ = holds_ && is_as_expected(reply.map(smp_data<Attribute>));
    });
  }

  bool run(size_t count, std::function<void(size_t)> ask_about) {
    bool is_done = false;
    batch_.run(count, std::move(ask_about), [&is_done] { is_done = true; });
    batch_.engine().loop().run_until([&] { return is_done || !holds_; });
    return holds_;
  }

 private:
  PortAccess access_;
  bool holds_ = true;
  Batch batch_;
};

bool is_port(const MadResult<NodeInfo>& info, const Graph& graph, PortRef port) {
  return info && info->get(NodeInfo::guid) == graph.node(port.node).guid() &&
         info->get(NodeInfo::port_guid) == graph.port(port).guid;
}

class PortConfirmer {
 public:
  PortConfirmer(Engine& engine, Topology& view) : view_(view), asked_(engine, view) {}

  bool run(std::span<const PortRef> ports) {
    return asked_.run(ports.size(), [&](size_t index) {
      const PortRef port = ports[index];
      confirm_port(port);
      if (const auto peer = graph_.port(port).peer) confirm_port(*peer);
    });
  }

 private:
  using Way = PortAccess::Way;

  void confirm_port(PortRef port) {
    if (!confirmed_.insert(port).second) return;
    Node& node = graph_.node(port.node);
    const bool is_end_port = !node.is_switch() || port.port == 0;
    if (is_end_port) {
      confirm_node(port);
    } else {
      confirm_port({port.node, 0});
      confirm_cable(port);
    }
    asked_.ask<PortInfo>(port, port.port, Way::route, [&node, port, is_end_port](MadResult<PortInfo> info) {
      std::optional<PortInfo>& known = node.ports[port.port].info;
      if (!info || !known) return false;
      const PortInfo& capabilities = is_end_port ? *info : node.addressing_info(port.port);
      if (!are_alike(*known, *info, capabilities, is_end_port)) return false;
      known = info->set(PortInfo::m_key, 0);
      return true;
    });
    if (graph_.port(port).fdr10_unread) read_fdr10(port);
  }

  // An adapter is asked through the cable of this port, which confirms that cable too.
  void confirm_node(PortRef end) {
    const Node& node = graph_.node(end.node);
    asked_.ask<NodeInfo>(end, 0, Way::route, [this, &node, end](const MadResult<NodeInfo>& info) {
      return is_port(info, graph_, end) && (node.is_switch() || info->get(NodeInfo::local_port) == end.port);
    });
    asked_.ask<NodeDescription>(end, 0, Way::route, [&node](const MadResult<NodeDescription>& description) {
      return description && description->text() == node.description.text();
    });
  }

  // Between switches: once, from the end that is met first.
  void confirm_cable(PortRef exit) {
    const std::optional<PortRef> far = graph_.port(exit).peer;
    if (!far || !graph_.node(far->node).is_switch() || confirmed_.contains(*far)) return;
    asked_.ask<NodeInfo>(exit, 0, Way::through, [this, entry = *far](const MadResult<NodeInfo>& info) {
      return is_port(info, graph_, entry) && info->get(NodeInfo::local_port) == entry.port;
    });
  }

  void read_fdr10(PortRef port) {
    asked_.ask<MlnxExtendedPortInfo>(port, port.port, Way::route, [this, port](const auto& info) {
      graph_.port(port).take_fdr10(info ? *info : MlnxExtendedPortInfo());
      // Not every device of a family has the vendor's attribute.
      return info || info.error().kind == MadFailure::Kind::status;
    });
  }

  Topology& view_;
  Graph& graph_ = view_.graph;
  std::set<PortRef> confirmed_;
  Confirmation asked_;
};

}  // namespace

bool sa_answers_promptly(SaClient& sa) {
  const SaCallOptions briefly{std::min(prompt_answer, sa.engine().options().timeout), Resend::never};
  const auto answer = sa.fetch(SaQuery<ClassPortInfo>(), briefly);
  return answer || answer.error().kind == SaFailure::Kind::status;
}

std::optional<Topology> read_managers_view(Engine& engine, const DiscoveryOptions& options) {
  SaClient sa(engine, options.sa);
  if (!can_read_a_part(engine.port(), options) || !sa_answers_promptly(sa)) return std::nullopt;
  Topology view = wait_for_task<Topology>(engine.loop(),
                                          [&](auto done) { return start_reading_sa_topology(engine, options, done); });
  Graph& graph = view.graph;
  if (!view.failures.empty() || graph.port(graph.origin()).guid != engine.port().gid.guid) return std::nullopt;
  NodeIndex reached = 0;
  const auto take_route = [&](const Arrival& arrival) {
    if (!arrival.first) return;
    graph.node(arrival.at.node).route = arrival.route;
    ++reached;
  };
  walk_breadth_first(graph, take_route, view.asked_for_fdr10);
  if (reached != graph.size()) return std::nullopt;
  view.source = Source::smps;
  view.coverage = Coverage::managers_view;
  return view;
}

bool confirm_ports(Engine& engine, Topology& view, std::span<const PortRef> ports) {
  return PortConfirmer(engine, view).run(ports);
}

bool confirm_addresses(Engine& engine, const Topology& view) {
  const std::vector<PortRef> ends = view.graph.end_ports();
  Confirmation asked(engine, view);
  return asked.run(ends.size(), [&](size_t index) {
    const PortRef end = ends[index];
    asked.ask<NodeInfo>(end, 0, PortAccess::Way::lid,
                        [&view, end](const MadResult<NodeInfo>& info) { return is_port(info, view.graph, end); });
  });
}

}  // namespace ibx
