// Each link is claimed by at most one planned cable: first by those that are in place, then by those that have moved.
// Cables that find no link are missing.
#include "check/evidence/cabling_differences.h"

#include <algorithm>
#include <deque>

#include "base/text.h"
#include "model/naming/host_name.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

using PlannedCable = Baseline::Cable;

class Comparison {
 public:
  Comparison(const Baseline& baseline, const Layout& layout, const BaselineMatch& match, CablingDifferences& found)
      : baseline_(baseline), layout_(layout), match_(match), found_(found), is_adapter_(baseline.members.size(), true) {
    for (NodeIndex member = 0; member < baseline.members.size(); ++member) {
      if (const auto guid = baseline.members[member].guid) repeated_.add(name_of_member(member), *guid);
    }
  }

  // A plan does not say which of its members are switches.
  void tell_adapters_from_switches(const PortRoles& roles) {
    for (const PlannedCable& cable : baseline_.cables) {
      for (const auto& [own, far] : {std::pair(cable.a, cable.b), std::pair(cable.b, cable.a)}) {
        const std::vector<PortRef> ports = match_.has(own.node) ? std::vector<PortRef>() : match_.ports_of(far);
        const bool has_switch_port = ports.size() == 1 && roles.of(ports.front()) > Facing::host;
        if (own.port > most_adapter_ports || has_switch_port) is_adapter_[own.node] = false;
      }
    }
    for (NodeIndex member = 0; member < is_adapter_.size(); ++member) {
      const Baseline::Member& named = baseline_.members[member];
      const auto parts = parse_adapter_name(named.name);
      if (parts && is_adapter_device_name(parts->adapter)) is_adapter_[member] = true;
      for (const Snapshot& saved : baseline_.snapshots) {
        const auto node = saved.graph().find(named.guid.value_or(Guid{}));
        if (node) is_adapter_[member] = is_host_adapter(saved.graph().node(*node));
      }
    }
  }

  void run(std::vector<PlannedCable> cables) {
    for (const auto& [member, node] : match_.replacements()) found_.replacements.push_back({member_end(member), node});
    std::erase_if(cables, [this](const PlannedCable& cable) { return claim_if_in_place(cable); });
    set_aside_nameless(cables);
    std::vector<PlannedCable> to_absent;
    std::erase_if(cables, [&](const PlannedCable& cable) {
      const bool is_absent = !match_.has(cable.a.node) || !match_.has(cable.b.node);
      if (is_absent) to_absent.push_back(cable);
      return is_absent;
    });
    std::erase_if(cables, [this](const PlannedCable& cable) { return claim_if_surely_moved(cable); });
    std::erase_if(cables, [this](const PlannedCable& cable) { return claim_if_an_end_is_taken(cable); });
    pair_swapped_cables();
    for (const PlannedCable& cable : cables) add_missing(cable);
    find_absent_nodes(to_absent);
    check_spare_ports();
    for (NodeIndex member = 0; member < baseline_.members.size(); ++member) {
      const auto nodes = match_.nodes_of(member);
      // A node that is there under its own GUID needs no second name.
      if (!nodes.empty() && baseline_.members[member].guid) continue;
      found_.members.push_back({member_end(member), {nodes.begin(), nodes.end()}});
    }
  }

 private:
  struct Move {
    PortRef kept;
    PlannedCable cable;
    std::optional<PortRef> left;  // the port that it should be in
  };

  [[nodiscard]] const std::string& name_of_member(NodeIndex index) const {
    const Baseline::Member& member = baseline_.members[index];
    const auto& mapped = layout_.names.names();
    return member.guid && mapped.contains(*member.guid) ? mapped.at(*member.guid) : member.name;
  }

  [[nodiscard]] PlaceEnd as_written(PortRef planned) const {
    const std::string& name = name_of_member(planned.node);
    PlaceEnd end =
        layout_.absent_end({name, baseline_.members[planned.node].guid, planned.port}, is_adapter_[planned.node]);
    end.shares_name = repeated_.contains(name);
    return end;
  }
  [[nodiscard]] PlaceEnd member_end(NodeIndex member) const { return as_written({member, 0}).whole_node(); }

  [[nodiscard]] PlaceEnd planned_end(PortRef planned) const {
    if (match_.nodes_of(planned.node).size() != 1) return as_written(planned);
    const std::vector<PortRef> ports = match_.ports_of(planned);
    if (!ports.empty()) return layout_.end_at(ports.front());
    // The node has no such port.
    PlaceEnd end = layout_.node_at(match_.nodes_of(planned.node).front());
    end.port = planned.port;
    end.index.reset();
    return end;
  }

  // The port that a planned end is, unless another cable has claimed it. Of a host's adapters, one with a link.
  [[nodiscard]] std::optional<PortRef> free_port(PortRef planned) const {
    std::vector<PortRef> ports = match_.ports_of(planned);
    std::erase_if(ports, [this](PortRef port) { return found_.rates.contains(port); });
    if (ports.size() == 1) return ports.front();
    const auto linked = std::ranges::find_if(
        ports, [this](PortRef port) { return !layout_.is_switch(port.node) && graph_.port(port).peer; });
    return linked != ports.end() ? std::optional(*linked) : std::nullopt;
  }

  [[nodiscard]] std::optional<PortRef> linked_port(PortRef planned) const {
    const auto port = free_port(planned);
    return port && graph_.port(*port).peer ? port : std::nullopt;
  }
  [[nodiscard]] PortRef peer_of(PortRef port) const { return graph_.port(port).peer.value_or(port); }
  [[nodiscard]] bool leads_to(PortRef port, NodeIndex member) const {
    return graph_.port(port).peer && match_.is_member(peer_of(port).node, member);
  }

  void claim(PortRef port, RateFloor rate) {
    for (const PortRef end : {port, peer_of(port)}) {
      found_.rates[end] = rate;
      found_.ports.insert(end);
    }
  }

  void mention(PortRef planned) {
    if (const auto port = free_port(planned)) found_.ports.insert(*port);
  }

  bool claim_if_in_place(const PlannedCable& cable) {
    const auto port = match_.find(cable);
    if (port) claim(*port, cable.rate);
    return port.has_value();
  }

  // Nothing can be said against a cable that may end at a node whose name was not read.
  void set_aside_nameless(std::vector<PlannedCable>& cables) {
    if (match_.nameless().empty()) return;
    const auto is_open = [this](PortRef planned) {
      const auto port = linked_port(planned);
      if (port && match_.nameless().contains(peer_of(*port).node)) return true;
      return !match_.has(planned.node) && !baseline_.members[planned.node].guid;
    };
    std::erase_if(cables, [&](const PlannedCable& cable) { return is_open(cable.a) || is_open(cable.b); });
    found_.gaps.push_back(
        {Topic::baseline, fmt::format("the cabling of {} with no name read, and whether any node is missing",
                                      count_of(match_.nameless().size(), "node"))});
  }

  bool claim_move(std::optional<PortRef> kept, const PlannedCable& cable, PortRef other_end) {
    if (!kept) return false;
    const auto left = match_.ports_of(other_end);
    moves_.push_back({*kept, cable, left.size() == 1 ? std::optional(left.front()) : std::nullopt});
    if (left.size() == 1) found_.ports.insert(left.front());
    claim(*kept, cable.rate);
    return true;
  }

  // A host that is cabled elsewhere, or the same two nodes joined by other ports.
  bool claim_if_surely_moved(const PlannedCable& cable) {
    for (const auto& [near, far] : {std::pair(cable.a, cable.b), std::pair(cable.b, cable.a)}) {
      const auto port = linked_port(near);
      if (port && !layout_.is_switch(port->node)) return claim_move(port, cable, far);
    }
    for (const auto& [near, far] : {std::pair(cable.a, cable.b), std::pair(cable.b, cable.a)}) {
      if (const auto port = linked_port(near); port && leads_to(*port, far.node)) return claim_move(port, cable, far);
    }
    return false;
  }

  bool claim_if_an_end_is_taken(const PlannedCable& cable) {
    if (claim_move(linked_port(cable.a), cable, cable.b) || claim_move(linked_port(cable.b), cable, cable.a)) {
      return true;
    }
    if (match_.nodes_of(cable.a.node).size() != 1) return false;
    const NodeIndex node = match_.nodes_of(cable.a.node).front();
    for (unsigned number = 1; number <= graph_.node(node).port_count(); ++number) {
      const PortRef port = layout_.first_plane({node, static_cast<PortNumber>(number)});
      if (found_.rates.contains(port) || !leads_to(port, cable.b.node)) continue;
      mention(cable.a);
      return claim_move(port, cable, cable.b);
    }
    return false;
  }

  [[nodiscard]] CablingDifferences::Move described(const Move& move) const {
    AtCable planned{planned_end(move.cable.a), planned_end(move.cable.b)};
    const bool a_leads = match_.is_member(layout_.leading_end(move.kept).node, move.cable.a.node);
    if (!a_leads && layout_.is_switch(match_.nodes_of(move.cable.b.node).front())) std::swap(planned.a, planned.b);
    return {move.kept, std::move(planned)};
  }

  void pair_swapped_cables() {
    std::map<PortRef, const Move*> by_port_taken;
    for (const Move& move : moves_) by_port_taken[peer_of(move.kept)] = &move;
    for (const Move& move : moves_) {
      const auto taker = move.left ? by_port_taken.find(*move.left) : by_port_taken.end();
      if (taker == by_port_taken.end() || taker->second == &move || taker->second->left != peer_of(move.kept)) {
        found_.moves.push_back({described(move)});
      } else if (&move < taker->second) {
        found_.moves.push_back({described(move), described(*taker->second)});
      }
    }
  }

  void add_missing(PlannedCable cable) {
    const auto rank = [this](PortRef end) {
      const NodeIndex node = match_.nodes_of(end.node).front();
      return std::pair(!layout_.is_switch(node), layout_.tiers[node]);
    };
    if (rank(cable.b) < rank(cable.a)) std::swap(cable.a, cable.b);
    mention(cable.a);
    mention(cable.b);
    for (const auto& [near, far] : {std::pair(cable.a, cable.b), std::pair(cable.b, cable.a)}) {
      const auto port = free_port(near);
      if (!port || !layout_.is_blind(*port)) continue;
      found_.behind[*port] = planned_end(far);
      return;
    }
    found_.missing_cables.push_back({planned_end(cable.a), planned_end(cable.b)});
  }

  // What lies only beyond an absent node is absent because of it.
  void find_absent_nodes(std::span<const PlannedCable> cables) {
    std::map<NodeIndex, std::vector<PlannedCable>> borders;  // `a` is the present end
    std::map<NodeIndex, std::vector<NodeIndex>> absent_neighbours;
    for (const PlannedCable& cable : cables) {
      for (const auto& [near, far] : {std::pair(cable.a, cable.b), std::pair(cable.b, cable.a)}) {
        if (match_.has(near.node)) borders[far.node].push_back({near, far});
        if (!match_.has(near.node) && !match_.has(far.node)) absent_neighbours[near.node].push_back(far.node);
      }
    }
    std::map<NodeIndex, NodeIndex> causes;
    std::map<NodeIndex, std::vector<PlaceEnd>> beyond;
    std::deque<NodeIndex> waiting;
    for (const auto& [member, border] : borders) causes[waiting.emplace_back(member)] = member;
    for (; !waiting.empty(); waiting.pop_front()) {
      const NodeIndex cause = causes[waiting.front()];
      for (const NodeIndex member : absent_neighbours[waiting.front()]) {
        if (causes.try_emplace(member, cause).second) beyond[cause].push_back(member_end(waiting.emplace_back(member)));
      }
    }
    for (const auto& [member, border] : borders) add_absent(member, border, std::move(beyond[member]));

    std::vector<Place> apart;
    for (const auto& [member, neighbours] : absent_neighbours) {
      if (!causes.contains(member)) apart.emplace_back(AtNode{member_end(member)});
    }
    if (apart.empty()) return;
    found_.gaps.push_back({Topic::baseline,
                           to_string(apart) + ": the baseline has no cable from there to this fabric, and it has none "
                                              "of those nodes",
                           apart});
  }

  void add_absent(NodeIndex member, std::span<const PlannedCable> border, std::vector<PlaceEnd> beyond) {
    CablingDifferences::AbsentNode absent{member_end(member), {}, std::move(beyond)};
    bool is_silent = false;
    for (const PlannedCable& cable : border) {
      mention(cable.a);
      absent.cables.push_back({planned_end(cable.a), as_written(cable.b)});
      const auto port = free_port(cable.a);
      if (!port || !layout_.is_blind(*port)) continue;
      found_.behind[*port] = as_written(cable.b);
      if (!std::exchange(is_silent, true)) found_.hidden[*port] = absent.beyond;
    }
    if (!is_silent) found_.absent_nodes.push_back(std::move(absent));
  }

  void check_spare_ports() {
    for (const PortRef spare : baseline_.spare_ports) {
      const auto port = free_port(spare);
      if (!port) continue;
      found_.ports.insert(*port);
      if (graph_.node(port->node).is_linked(port->port)) found_.used_spare_ports.push_back(*port);
    }
  }

  const Baseline& baseline_;
  const Layout& layout_;
  const Graph& graph_ = layout_.graph;
  const BaselineMatch& match_;
  CablingDifferences& found_;
  std::vector<bool> is_adapter_;  // by member
  RepeatedNames repeated_;        // in the baseline
  std::vector<Move> moves_;
};

void note_unidentified_adapters(const BaselineMatch& match, const Layout& layout, std::vector<Gap>& gaps) {
  if (const auto adapter = match.unknown_adapter()) {
    gaps.push_back(
        {Topic::baseline,
         fmt::format("which adapter each cable is in: none is called as in the plan, such as \"{}\"", *adapter)});
  }
  std::vector<Place> unnamed;
  for (const NodeIndex node : match.factory_named()) unnamed.emplace_back(AtNode{layout.node_at(node)});
  if (unnamed.empty()) return;
  gaps.push_back({Topic::baseline,
                  fmt::format("which host is behind {}: a factory description does not say; rdma-ndd names adapters",
                              count_of(unnamed.size(), "planned cable")),
                  unnamed});
}

}  // namespace

CablingDifferences compare_cabling(const Baseline& baseline, const Layout& layout, const PortRoles& roles,
                                   std::span<const Snapshot> others) {
  CablingDifferences found{.is_plan = baseline.is_plan, .is_accepted = baseline.accepted_at.has_value()};
  for (const std::string& row : baseline.unread_rows) found.gaps.push_back({Topic::baseline, row});
  if (const Topology& topology = layout.snapshot.topology; topology.is_listing() && !topology.failures.empty()) {
    found.gaps.push_back({Topic::baseline, "the cabling: what the file leaves out would pass for missing"});
    return found;
  }
  const BaselineMatch match(baseline, layout);
  if (!match.is_of_this_fabric()) {
    found.gaps.push_back({Topic::baseline, "the cabling: the baseline has none of this fabric's switches"});
    return found;
  }
  std::vector<PlannedCable> cables = match.cables();
  for (const Snapshot& other : others) {
    if (&other == &layout.snapshot) continue;
    const Layout other_layout(other, layout.names);
    const BaselineMatch there(baseline, other_layout);
    const auto is_only_there = [&](PortRef end) { return there.has(end.node) && !match.has(end.node); };
    std::erase_if(cables, [&](const PlannedCable& cable) { return is_only_there(cable.a) || is_only_there(cable.b); });
  }
  note_unidentified_adapters(match, layout, found.gaps);
  for (NodeIndex node = 0; node < layout.graph.size(); ++node) {
    found.is_listed.push_back(!match.is_unlisted(node) || match.nameless().contains(node));
  }
  Comparison comparison(baseline, layout, match, found);
  comparison.tell_adapters_from_switches(roles);
  comparison.run(std::move(cables));
  return found;
}

}  // namespace ibx::check
