// Joins the SA's tables, which name a node only by a LID, into one graph.
#include <algorithm>
#include <map>

#include "base/text.h"
#include "collect/discovery_order.h"
#include "collect/sa_topology.h"

namespace ibx {
namespace {

class TableJoin {
 public:
  TableJoin(const SaTables& tables, const DiscoveryOptions& options) : options_(options) {
    for (const NodeRecord& record : tables.nodes) add_node(record);
    for (const PortInfoRecord& record : tables.ports) add_port(record);
    for (const auto& [lid, end] : std::map(by_lid_)) claim_lmc_range(lid, end);
    has_switch_info_.resize(graph_.size());
    for (const SwitchInfoRecord& record : tables.switches) add_switch_info(record);
    for (const LinkRecord& record : tables.links) add_link(record);
  }

  Topology finish(const LocalPort& local) {
    if (graph_.size() != 0) {
      graph_.set_origin(origin_for(local));
    } else {
      result_.failures.push_back({.kind = Kind::not_run,
                                  .reason = "the SA shows no node to this port; see that it is a full member of the "
                                            "default partition"});
    }
    for (NodeIndex index = 0; index < graph_.size(); ++index) note_gaps(index);
    note_left_out();
    result_.asked_for_fdr10 = options_.ask_for_fdr10;
    put_in_stock_order(result_, {}, {});
    for (NodeIndex index = 0; index < graph_.size(); ++index) graph_.node(index).route = {};
    return std::move(result_);
  }

 private:
  using Kind = Failure::Kind;

  // The records of one table that were left out for one reason.
  struct LeftOut {
    size_t count = 0;
    Lid first{};
  };

  template <typename Record>
  void leave_out(const Record& /*record*/, Lid lid, std::string_view why) {
    LeftOut& alike = left_out_[{Record::attribute_name, why}];
    if (alike.count++ == 0) alike.first = lid;
  }

  void add_node(const NodeRecord& record) {
    const NodeInfo info = record.part(NodeRecord::info);
    const Lid lid = record.get(NodeRecord::lid);
    const NodeType type = info.get(NodeInfo::type);
    const PortNumber count = info.get(NodeInfo::port_count);
    const PortNumber number = type == NodeType::switch_node ? 0 : info.get(NodeInfo::local_port);
    if (type < NodeType::adapter || type > NodeType::router) return leave_out(record, lid, "an unknown type of node");
    if (number > count || (number == 0 && type != NodeType::switch_node)) {
      return leave_out(record, lid, "a port that the node does not have");
    }
    std::optional<NodeIndex> index = graph_.find(info.get(NodeInfo::guid));
    if (index) {
      const Node& known = graph_.node(*index);
      if (known.is_switch() || known.type() != type || known.port_count() != count ||
          known.ports[number].guid != Guid{}) {
        return leave_out(record, lid, "the GUID of another node");
      }
    } else {
      is_cut_ = is_cut_ || graph_.size() >= options_.node_limit || !graph_.has_room_for(count);
      if (is_cut_) return;
      index = graph_.add(info);
      graph_.node(*index).description = record.part(NodeRecord::description);
      if (options_.on_progress) options_.on_progress({graph_.size(), 0});
    }
    const PortRef end{*index, number};
    graph_.port(end).guid = info.get(NodeInfo::port_guid);
    if (!is_unicast(lid)) return leave_out(record, lid, "no usable LID");
    // The planes of an end port share its LID. If different ports share one, its records could belong to either.
    const auto [holder, is_new] = by_lid_.try_emplace(lid, end);
    const std::optional<PortRef> other = holder->second;
    if (is_new || (other && other->node == end.node && graph_.port(*other).guid == graph_.port(end).guid)) return;
    holder->second.reset();
    leave_out(record, lid, "the LID of another port");
  }

  [[nodiscard]] std::optional<PortRef> end_port_at(Lid lid) const {
    const auto found = by_lid_.find(lid);
    return found == by_lid_.end() ? std::nullopt : found->second;
  }

  // The port that a record names. The number may be left zero for an adapter, since the LID tells its port.
  template <typename Record>
  std::optional<PortRef> port_at(const Record& record, Lid lid, PortNumber number) {
    const std::optional<PortRef> end = end_port_at(lid);
    if (!end) {
      if (!is_cut_) leave_out(record, lid, "a LID that no single NodeRecord has");
      return std::nullopt;
    }
    if (number == 0) return end;
    const PortRef port{end->node, number};
    const Guid guid = graph_.port(*end).guid;
    if (number > graph_.node(port.node).port_count() ||
        (graph_.port(port).guid != Guid{} && graph_.port(port).guid != guid)) {
      leave_out(record, lid, "a port that is not at that LID");
      return std::nullopt;
    }
    graph_.port(port).guid = guid;  // a plane may have no NodeRecord of its own
    return port;
  }

  void add_port(const PortInfoRecord& record) {
    PortInfo info = record.part(PortInfoRecord::info);
    const Lid lid = record.get(PortInfoRecord::lid);
    // An SM may remember an adapter's port that has lost its link.
    if (!by_lid_.contains(lid) && info.get(PortInfo::state) == PortState::down) return;
    if (const auto port = port_at(record, lid, record.get(PortInfoRecord::port))) {
      graph_.port(*port).info = info.set(PortInfo::m_key, 0);
    }
  }

  void claim_lmc_range(Lid base, std::optional<PortRef> end) {
    const unsigned count = end ? 1U << graph_.node(end->node).lmc(end->port) : 0;
    for (unsigned path = 1; path < count; ++path) by_lid_.try_emplace(static_cast<Lid>(raw(base) + path), end);
  }

  void add_switch_info(const SwitchInfoRecord& record) {
    const Lid lid = record.get(SwitchInfoRecord::lid);
    const auto end = port_at(record, lid, 0);
    if (!end) return;
    if (!graph_.node(end->node).is_switch()) return leave_out(record, lid, "the LID of a node that is no switch");
    graph_.node(end->node).switch_info = record.part(SwitchInfoRecord::info);
    has_switch_info_[end->node] = true;
  }

  void add_link(const LinkRecord& record) {
    const Lid lid = record.get(LinkRecord::from_lid);
    const auto from = port_at(record, lid, record.get(LinkRecord::from_port));
    if (!from) return;
    const auto to = port_at(record, record.get(LinkRecord::to_lid), record.get(LinkRecord::to_port));
    if (!to || graph_.port(*from).peer == to) return;
    if (from == to || from->port == 0 || to->port == 0) return leave_out(record, lid, "ends that no cable can join");
    for (const PortRef end : {*from, *to}) {
      const Port& port = graph_.port(end);
      if (port.peer) return leave_out(record, lid, "a port that has another cable");
      if (port.info && !port.link_up()) return leave_out(record, lid, "a port whose link is down");
    }
    graph_.connect(*from, *to);
  }

  // A virtual function has a GUID of its own, and may have a LID of its own, which the tables do not list.
  [[nodiscard]] PortRef origin_for(const LocalPort& local) const {
    for (const PortRef end : graph_.end_ports()) {
      if (graph_.port(end).guid == local.gid.guid) return end;
    }
    const PortRef first{0, graph_.node(0).is_switch() ? PortNumber{0} : graph_.node(0).info.get(NodeInfo::local_port)};
    return end_port_at(local.lid).value_or(end_port_at(local.sm_lid).value_or(first));
  }

  void note_gaps(NodeIndex index) {
    Node& node = graph_.node(index);
    size_t unread = 0;
    for (unsigned number = node.is_switch() ? 0 : 1; number <= node.port_count(); ++number) {
      const PortRef at{index, static_cast<PortNumber>(number)};
      Port& port = graph_.port(at);
      unread += !port.info && port.guid != Guid{} ? 1 : 0;
      if (number == 0) continue;
      // Only a vendor's SMP tells FDR10 from QDR.
      port.fdr10_unread = options_.ask_for_fdr10 && node.may_run_fdr10(at.port);
      if (is_cut_ || port.peer || !node.is_linked(at.port)) continue;
      result_.failures.push_back({.kind = Kind::unreachable,
                                  .behind = at,
                                  .attribute = std::string(LinkRecord::attribute_name),
                                  .reason = "the link is up, but the SA does not tell its far end, which may be in "
                                            "another partition, be new, or not answer the SM"});
    }
    const auto note = [&](std::string_view attribute, const std::string& what) {
      result_.failures.push_back(
          {.kind = Kind::unreachable,
           .node = index,
           .attribute = std::string(attribute),
           .reason = "the SA gives none" + what + ", as when it hides other partitions from this port"});
    };
    if (unread != 0) note(PortInfoRecord::attribute_name, " for " + count_of(unread, "port"));
    if (node.is_switch() && !has_switch_info_[index]) note(SwitchInfoRecord::attribute_name, "");
  }

  void note_left_out() {
    for (const auto& [cause, alike] : left_out_) {
      result_.failures.push_back(
          {.kind = Kind::bad_data,
           .attribute = std::string(cause.first),
           .reason = fmt::format("the SA's tables disagree, as they may while the SM sweeps: {} with {} (the first at "
                                 "LID {})",
                                 count_of(alike.count, cause.first), cause.second, raw(alike.first))});
    }
    if (!is_cut_) return;
    result_.failures.push_back(
        {.kind = Kind::too_large,
         .reason = fmt::format("the fabric is past the limit of {} nodes or {} ports; the rest is left out",
                               options_.node_limit, max_ports)});
  }

  const DiscoveryOptions& options_;
  Topology result_{.source = Source::subnet_administrator};
  Graph& graph_ = result_.graph;
  std::map<Lid, std::optional<PortRef>> by_lid_;  // none where several end ports have it
  std::vector<bool> has_switch_info_;
  std::map<std::pair<std::string_view, std::string_view>, LeftOut> left_out_;  // by table and reason
  bool is_cut_ = false;                                                        // at the limit on nodes
};

}  // namespace

Topology topology_from(const SaTables& tables, const LocalPort& local, const DiscoveryOptions& options) {
  return TableJoin(tables, options).finish(local);
}

}  // namespace ibx
