#include "page/fabric_map.h"

#include <algorithm>
#include <map>

#include "base/sorted.h"
#include "base/text.h"

namespace ibx::page {
namespace {

using check::AtCable;
using check::Finding;
using check::Kind;
using check::PlaceEnd;
using check::PortGroup;

std::string label_of(const PlaceEnd& end) {
  std::string name(trim(end.short_name.value_or(end.name.value_or(""))));
  if (!name.empty()) return name;
  return end.guid ? to_string(*end.guid) : "unknown";
}

State state_of(const Finding& finding) {
  const check::Severity severity = severity_of(finding.kind);
  if (severity == check::Severity::error) return State::error;
  return severity == check::Severity::warning ? State::warning : State::notice;
}

class MapBuilder {
 public:
  explicit MapBuilder(const check::Evidence& evidence) : evidence_(evidence) {
    for (NodeIndex index = 0; index < evidence.graph.size(); ++index) add_node(evidence.node_at(index), tier_of(index));
    for (const Cable& cable : evidence.cables.all()) {
      if (!cable.is_internal) add_link(cable);
    }
    note_far_ends();
  }

  void add(const Finding& finding, State state, bool is_listed) {
    Marks marks;
    for (const check::Place& place : finding.places) {
      if (finding.kind == Kind::thin_trunk && mark_thin_trunk(place, marks)) continue;
      // The adapter that a host still has only says which host it is.
      if (finding.kind != Kind::missing_adapter || !std::holds_alternative<check::AtNode>(place)) mark(place, marks);
    }
    mark_absent_adapters(finding, marks);
    sort_unique(marks.cables);
    raise(marks, state);
    if (is_listed) map_.marks.push_back(std::move(marks));
  }

  void add(const check::Gap& gap) {
    Marks marks;
    for (const check::Place& place : gap.places) mark(place, marks);
    raise(marks, State::unchecked);
  }

  FabricMap take() {
    for (auto id = static_cast<NodeId>(evidence_.graph.size()); id < map_.nodes.size(); ++id) guess_tier(id);
    return std::move(map_);
  }

 private:
  [[nodiscard]] unsigned tier_of(NodeIndex index) const {
    return evidence_.is_switch(index) ? std::max(1U, evidence_.tiers[index]) : 0;
  }

  [[nodiscard]] MapCable::End end_at(PortRef port) const { return {evidence_.cables.first_chip(port.node), port.port}; }

  NodeId add_node(const PlaceEnd& end, unsigned tier) {
    map_.nodes.push_back({end.whole_node(), label_of(end), tier});
    return static_cast<NodeId>(map_.nodes.size() - 1);
  }

  CableId add_cable(const MapCable& cable) {
    const auto id = static_cast<CableId>(map_.cables.size());
    map_.cables.push_back(cable);
    map_.nodes[cable.a.node].cables.push_back(id);
    if (cable.b.node != cable.a.node) map_.nodes[cable.b.node].cables.push_back(id);
    return id;
  }

  void add_link(const Cable& cable) {
    const PortRef leading = evidence_.leading_end(cable.a());
    const PortRef other = leading == cable.a() ? cable.b() : cable.a();
    const auto& counters = evidence_.snapshot.counters;
    const auto is_unread = [&](PortRef port) {
      return counters && !counters->ports.empty() && counters->find(evidence_.graph.counted_port(port)) == nullptr;
    };
    const State state = is_unread(leading) || is_unread(other) ? State::unchecked : State::fine;
    ids_.emplace(&cable, add_cable({end_at(leading), end_at(other), &cable, false, state}));
  }

  // A node that the graph lacks is the same one wherever it has the same GUID or name.
  NodeId node_for(const PlaceEnd& end) {
    if (end.index) return evidence_.cables.first_chip(*end.index);
    if (end.is_unknown()) return add_node(end, 0);
    const auto [entry, is_new] = absent_.try_emplace(end.guid ? to_string(*end.guid) : end.name.value_or(""));
    if (is_new) entry->second = add_node(end, 0);
    return entry->second;
  }

  // What the judge has worked out about ports with no link. These become cables only once a finding names them.
  void note_far_ends() {
    for (const check::ThinTrunk& trunk : evidence_.absences.trunks) {
      for (size_t i = 0; i < trunk.lower_ports.size() && i < trunk.upper_ports.size(); ++i) {
        const bool is_certain = trunk.lower_ports.size() == 1;
        far_ends_[trunk.lower_ports[i]] = {trunk.upper, is_certain ? trunk.upper_ports[i].port : PortNumber{0}};
        leading_ports_[trunk.upper_ports[i]] = trunk.lower_ports[i];
      }
    }
    for (const auto& [shortage, port] : evidence_.absences.adapters) {
      if (port) far_ends_[*port] = {node_for(end_of(evidence_, *shortage)), 0};
    }
    for (const std::vector<PortGroup>* groups : {&evidence_.absences.down, &evidence_.absences.silent}) {
      for (const PortGroup& group : *groups) {
        if (group.leads != PortGroup::Leads::to_a_switch) continue;
        const NodeId far = node_for(group.far);
        if (!group.far.index) map_.nodes[far].tier = group.tier.value_or(0);
        for (const PortRef port : group.ports) far_ends_[port] = {far, 0};
      }
    }
  }

  // None for a cable inside a chassis.
  std::optional<CableId> cable_at(PortRef port, const PlaceEnd& given) {
    if (evidence_.cables.is_internal(port)) return std::nullopt;
    if (const auto leading = leading_ports_.find(port); leading != leading_ports_.end()) port = leading->second;
    port = evidence_.first_plane(port);
    if (const Cable* link = evidence_.cables.at(port)) {
      const auto found = ids_.find(link);
      if (found == ids_.end()) return std::nullopt;
      const MapCable& cable = map_.cables[found->second];
      const NodeId far = given.is_unknown() ? cable.b.node : node_for(given);
      if (far == cable.a.node || far == cable.b.node) return found->second;
      // The port has another cable than the one that is meant.
      return add_cable({end_at(port), {far, given.port.value_or(0)}, nullptr, true});
    }
    const auto [entry, is_new] = unlinked_.try_emplace(port);
    if (!is_new) return entry->second;
    const PlaceEnd far = given.is_unknown() ? evidence_.far_end(port) : given;
    const auto worked_out = far_ends_.find(port);
    const MapCable::End b = far.is_unknown() && worked_out != far_ends_.end()
                                ? worked_out->second
                                : MapCable::End{node_for(far), far.port.value_or(0)};
    return entry->second = add_cable({end_at(port), b, nullptr, !evidence_.is_blind(port)});
  }

  // The graph has neither end, as when a plan names a host but not its adapters, and the leaf is gone.
  CableId cable_between(const PlaceEnd& one, const PlaceEnd& other) {
    const auto [entry, is_new] = planned_.try_emplace(link_text(one, other));
    if (!is_new) return entry->second;
    MapCable cable{{node_for(one), one.port.value_or(0)}, {node_for(other), other.port.value_or(0)}, nullptr, true};
    if (!one.host.empty()) std::swap(cable.a, cable.b);
    return entry->second = add_cable(cable);
  }

  void mark_node(NodeId id, Marks& marks) const {
    const MapNode& node = map_.nodes[id];
    if (node.tier != 0) return marks.switches.push_back(id);
    marks.cables.insert(marks.cables.end(), node.cables.begin(), node.cables.end());
  }

  void mark(const PlaceEnd& near, const PlaceEnd& far, Marks& marks) {
    const auto port = near.ref();
    if (const auto cable = port ? cable_at(*port, far) : std::nullopt) {
      marks.cables.push_back(*cable);
    } else if (near.index) {
      mark_node(node_for(near), marks);
    }
  }

  void mark(const check::Place& place, Marks& marks) {
    if (const auto* cable = std::get_if<AtCable>(&place)) {
      if (cable->a.ref()) return mark(cable->a, cable->b, marks);
      if (cable->b.ref()) return mark(cable->b, cable->a, marks);
      if (!cable->a.index && !cable->b.index) return marks.cables.push_back(cable_between(cable->a, cable->b));
    }
    for (const PlaceEnd* end : check::ends_of({&place, 1})) mark(*end, {}, marks);
  }

  // Where no port shows which cable is gone, the finding has the trunk, or those of its cables that are up.
  bool mark_thin_trunk(const check::Place& place, Marks& marks) {
    const auto* cable = std::get_if<AtCable>(&place);
    if (cable == nullptr) return false;
    if (const auto port = cable->a.ref(); port && evidence_.cables.at(*port) == nullptr) return false;
    const NodeId lower = node_for(cable->a), upper = node_for(cable->b);
    const auto [entry, is_new] = thin_trunks_.try_emplace({lower, upper});
    if (is_new) {
      const auto& trunks = evidence_.absences.trunks;
      const auto trunk = std::ranges::find_if(
          trunks, [&](const check::ThinTrunk& one) { return one.lower == lower && one.upper == upper; });
      const size_t lacking = trunk != trunks.end() && trunk->usual > trunk->cables ? trunk->usual - trunk->cables : 1;
      while (entry->second.size() < lacking)
        entry->second.push_back(add_cable({{lower, 0}, {upper, 0}, nullptr, true}));
    }
    marks.cables.insert(marks.cables.end(), entry->second.begin(), entry->second.end());
    return true;
  }

  // Each has a cell in its host's row, even if nothing tells at which port it was.
  void mark_absent_adapters(const Finding& finding, Marks& marks) {
    std::vector<const PlaceEnd*> ends = check::ends_of(finding.subject);
    for (const PlaceEnd& end : finding.cuts_off) ends.push_back(&end);
    for (const PlaceEnd* end : ends) {
      if (end->index || end->host.empty() || finding.kind == Kind::replaced_node) continue;
      const NodeId id = node_for(*end);
      if (map_.nodes[id].cables.empty()) {
        const bool is_hidden = finding.kind == Kind::silent_node || finding.kind == Kind::bad_answer;
        add_cable({{node_for({}), 0}, {id, 0}, nullptr, !is_hidden});
      }
      mark_node(id, marks);
    }
  }

  void raise(const Marks& marks, State state) {
    for (const CableId id : marks.cables) map_.cables[id].state = std::max(map_.cables[id].state, state);
    for (const NodeId id : marks.switches) map_.nodes[id].state = std::max(map_.nodes[id].state, state);
  }

  // By what the ports that led to an absent node are for. Failing that, one that joined switches is a switch.
  void guess_tier(NodeId id) {
    MapNode& node = map_.nodes[id];
    if (node.tier != 0) return;
    std::set<NodeId> neighbours;
    for (const CableId cable : node.cables) {
      const MapCable::End near = map_.cables[cable].a;
      if (near.node >= evidence_.graph.size() || near.port == 0 || !evidence_.is_switch(near.node)) continue;
      neighbours.insert(near.node);
      const auto tier = evidence_.roles.tier_behind({near.node, near.port});
      if (!tier) continue;
      node.tier = node.end.is_unknown() ? 0 : *tier;
      return;
    }
    if (neighbours.size() < 2 || !node.end.host.empty()) return;
    const unsigned beside = tier_of(*neighbours.begin());
    node.tier = beside == 1 ? 2 : beside - 1;
  }

  const check::Evidence& evidence_;
  FabricMap map_;
  std::unordered_map<const Cable*, CableId> ids_;
  std::map<PortRef, CableId> unlinked_;
  std::map<std::pair<NodeId, NodeId>, std::vector<CableId>> thin_trunks_;
  std::map<std::string, CableId> planned_;
  std::map<std::string, NodeId> absent_;
  std::map<PortRef, MapCable::End> far_ends_;
  std::map<PortRef, PortRef> leading_ports_;  // of the lost cables of trunks, by their other ends
};

}  // namespace

FabricMap map_of(const check::Evidence& evidence, const check::Verdict& verdict, const check::Findings* unlimited) {
  MapBuilder builder(evidence);
  for (const Finding& finding : verdict.findings) builder.add(finding, state_of(finding), true);
  for (const Finding& finding : verdict.ignored) builder.add(finding, State::ignored, true);
  if (unlimited != nullptr) {
    for (const Finding& finding : unlimited->found) builder.add(finding, State::out_of_scope, false);
  }
  for (const check::Gap& gap : unlimited != nullptr ? unlimited->gaps : verdict.unchecked) builder.add(gap);
  return builder.take();
}

}  // namespace ibx::page
