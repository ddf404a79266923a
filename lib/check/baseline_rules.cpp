// Where the fabric differs from the baseline. Each link is claimed by at most one planned cable: first by those that
// are in place, then by those that have moved. Cables that find no link are missing, and links left over are new.
#include <algorithm>
#include <deque>
#include <set>

#include "base/text.h"
#include "check/baseline_match.h"
#include "check/fabric_check.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

using Cable = Baseline::Cable;

constexpr std::string_view or_update = "if the change is meant, update the baseline";

class Comparison {
 public:
  Comparison(FabricCheck& check, const Baseline& baseline, BaselineMatch& match)
      : check_(check), graph_(check.graph), baseline_(baseline), match_(match) {
    for (NodeIndex member = 0; member < baseline.members.size(); ++member) {
      if (const auto guid = baseline.members[member].guid)
        repeated_.add(as_written({member, 0}).name.value_or(""), *guid);
    }
  }

  void run(std::vector<Cable> cables) {
    for (const NodeIndex member : match_.adopt_strangers(cables)) report_replaced(member);
    std::erase_if(cables, [this](const Cable& cable) { return claim_if_in_place(cable); });
    set_aside_nameless(cables);
    std::vector<Cable> to_absent;
    std::erase_if(cables, [&](const Cable& cable) {
      const bool is_absent = !match_.has(cable.a.node) || !match_.has(cable.b.node);
      if (is_absent) to_absent.push_back(cable);
      return is_absent;
    });
    std::erase_if(cables, [this](const Cable& cable) { return claim_if_surely_moved(cable); });
    std::erase_if(cables, [this](const Cable& cable) { return claim_if_an_end_is_taken(cable); });
    report_moves();
    for (const Cable& cable : cables) report_missing_link(cable);
    report_absent_members(to_absent);
    report_additions();
  }

 private:
  // A cable that should join `kept` to `planned`, and joins it to something else.
  struct Move {
    PortRef kept;
    Cable cable;
    std::optional<PortRef> left;  // the port that it should be in
  };

  // An absent member that should be cabled to something that is present.
  struct Border {
    std::vector<Cable> cables;  // `a` is the present end
    std::vector<std::string> beyond;
  };

  [[nodiscard]] LinkEnd planned_end(PortRef planned) const {
    if (const auto nodes = match_.nodes_of(planned.node); nodes.size() == 1) {
      LinkEnd end = check_.node_at(nodes.front());
      end.port = planned.port;
      return end;
    }
    return as_written(planned);
  }

  [[nodiscard]] LinkEnd as_written(PortRef planned) const {
    const auto& [name, guid, whole, counts_adapters] = baseline_.members[planned.node];
    const auto& mapped = check_.criteria.names.names();
    const std::string& shown = guid && mapped.contains(*guid) ? mapped.at(*guid) : name;
    return {shown, guid, planned.port, std::nullopt, repeated_.contains(shown)};
  }

  // The port that a planned end is, unless another cable has claimed it. Of a host's adapters, one with a link.
  [[nodiscard]] std::optional<PortRef> free_port(PortRef planned) const {
    std::vector<PortRef> ports = match_.ports_of(planned);
    std::erase_if(ports, [this](PortRef port) { return claimed_.contains(port); });
    if (ports.size() == 1) return ports.front();
    const auto linked = std::ranges::find_if(
        ports, [this](PortRef port) { return !graph_.node(port.node).is_switch() && graph_.port(port).peer; });
    return linked != ports.end() ? std::optional(*linked) : std::nullopt;
  }

  [[nodiscard]] std::optional<PortRef> linked_port(PortRef planned) const {
    const auto port = free_port(planned);
    return port && graph_.port(*port).peer ? port : std::nullopt;
  }

  // Discovery could not see past it, and has said why.
  [[nodiscard]] bool is_blind(PortRef port) const {
    const Port& end = graph_.port(port);
    return !end.peer && (end.link_up() || (!end.info && graph_.node(port.node).is_switch()));
  }

  void claim(PortRef port, RateFloor rate) {
    for (const PortRef end : {port, graph_.port(port).peer.value_or(port)}) {
      claimed_.insert(end);
      if (rate.is_stated()) check_.baseline_rates[end] = rate;
    }
  }

  bool claim_if_in_place(const Cable& cable) {
    const auto port = match_.find(cable);
    if (port) claim(*port, cable.rate);
    return port.has_value();
  }

  // Nothing can be said against a cable that may end at a node whose name was not read.
  void set_aside_nameless(std::vector<Cable>& cables) {
    if (match_.nameless().empty()) return;
    const auto is_open = [this](PortRef planned) {
      const auto port = linked_port(planned);
      if (port && match_.nameless().contains(graph_.port(*port).peer.value_or(*port).node)) return true;
      return !match_.has(planned.node) && !baseline_.members[planned.node].guid;
    };
    std::erase_if(cables, [&](const Cable& cable) { return is_open(cable.a) || is_open(cable.b); });
    check_.verdict.unchecked.push_back(
        {"baseline", fmt::format("the cabling of {} with no name read, and whether any node is missing",
                                 count_of(match_.nameless().size(), "node"))});
  }

  bool claim_move(std::optional<PortRef> kept, const Cable& cable, PortRef other_end) {
    if (!kept) return false;
    const auto left = match_.ports_of(other_end);
    moves_.push_back({*kept, cable, left.size() == 1 ? std::optional(left.front()) : std::nullopt});
    claim(*kept, cable.rate);
    return true;
  }

  // A host that is cabled elsewhere, or the same two nodes joined by other ports.
  bool claim_if_surely_moved(const Cable& cable) {
    for (const auto& [near, far] : {std::pair(cable.a, cable.b), std::pair(cable.b, cable.a)}) {
      const auto port = linked_port(near);
      if (port && !graph_.node(port->node).is_switch()) return claim_move(port, cable, far);
    }
    for (const auto& [near, far] : {std::pair(cable.a, cable.b), std::pair(cable.b, cable.a)}) {
      if (const auto port = linked_port(near); port && leads_to(*port, far.node)) return claim_move(port, cable, far);
    }
    return false;
  }

  bool claim_if_an_end_is_taken(const Cable& cable) {
    if (claim_move(linked_port(cable.a), cable, cable.b) || claim_move(linked_port(cable.b), cable, cable.a))
      return true;
    if (match_.nodes_of(cable.a.node).size() != 1) return false;
    const NodeIndex node = match_.nodes_of(cable.a.node).front();
    for (unsigned number = 1; number <= graph_.node(node).port_count(); ++number) {
      const PortRef port{node, static_cast<PortNumber>(number)};
      if (!claimed_.contains(port) && leads_to(port, cable.b.node)) return claim_move(port, cable, cable.b);
    }
    return false;
  }

  [[nodiscard]] bool leads_to(PortRef port, NodeIndex member) const {
    const auto peer = graph_.port(port).peer;
    return peer && std::ranges::binary_search(match_.nodes_of(member), peer->node);
  }

  void report_replaced(NodeIndex member) {
    const NodeIndex index = match_.nodes_of(member).front();
    const LinkEnd was = as_written({member, 0}).node();
    const auto with_guid = [](const LinkEnd& end) {
      return to_string(end) + (end.guid && !end.shares_name ? " (" + to_string(*end.guid) + ")" : "");
    };
    Finding& finding =
        report_node(Kind::replaced_node, index, "", "see that it is the right device; " + std::string(or_update));
    finding.problem =
        fmt::format("{} stands where the baseline has {}", with_guid(check_.node_at(index)), with_guid(was));
  }

  // Named by its first link.
  Finding& report_node(Kind kind, NodeIndex index, std::string problem, std::string advice) {
    const auto& ports = graph_.node(index).ports;
    const auto cabled = std::ranges::find_if(ports, [](const Port& port) { return port.peer.has_value(); });
    const PortRef port{index, static_cast<PortNumber>(cabled == ports.end() ? 0 : cabled - ports.begin())};
    Finding& finding = check_.report_link(kind, port, std::move(problem), std::move(advice));
    finding.ports.clear();
    return finding;
  }

  [[nodiscard]] std::string planned_text(const Move& move) const {
    const bool a_was_kept =
        std::ranges::binary_search(match_.nodes_of(move.cable.a.node), check_.leading_end(move.kept).node);
    const LinkEnd a = planned_end(move.cable.a);
    const LinkEnd b = planned_end(move.cable.b);
    const auto nodes = match_.nodes_of(move.cable.b.node);
    return a_was_kept || !graph_.node(nodes.front()).is_switch() ? link_text(a, b) : link_text(b, a);
  }

  void report_moves() {
    std::map<PortRef, const Move*> by_port_taken;
    for (const Move& move : moves_) by_port_taken[graph_.port(move.kept).peer.value_or(move.kept)] = &move;
    for (const Move& move : moves_) {
      const auto taker = move.left ? by_port_taken.find(*move.left) : by_port_taken.end();
      const Move* const partner =
          taker != by_port_taken.end() && taker->second != &move && taker->second->left == graph_.port(move.kept).peer
              ? taker->second
              : nullptr;
      if (partner != nullptr && partner < &move) continue;
      Finding& finding = check_.report_link(Kind::moved_link, move.kept, "the baseline has " + planned_text(move),
                                            "move the cable back; " + std::string(or_update));
      finding.ports.clear();
      if (partner == nullptr) continue;
      const PortRef other = check_.leading_end(partner->kept);
      finding.ends.insert(finding.ends.end(), {check_.end_at(other), check_.far_end(other)});
      finding.problem = "swapped with " + link_text(finding.ends[2], finding.ends[3]);
      finding.details.push_back(fmt::format("the baseline has {} and {}", planned_text(move), planned_text(*partner)));
      finding.advice = fmt::format("swap the cables in {} and {}; {}", to_string(check_.far_end(move.kept)),
                                   to_string(check_.far_end(partner->kept)), or_update);
    }
  }

  // Says what state a port is in, and owns it. Gives whether it was turned off.
  void explain_port(Finding& finding, PortRef planned) const {
    const auto port = free_port(planned);
    if (!port) {
      if (match_.ports_of(planned).empty())
        finding.details.push_back(to_string(planned_end(planned)) + " does not exist");
      return;
    }
    const Port& end = graph_.port(*port);
    if (end.peer) return;
    finding.ports.push_back(*port);
    if (!end.info || end.info->get(PortInfo::physical_state) != PhysicalState::disabled) return;
    finding.details.push_back(to_string(check_.end_at(*port)) + " is disabled");
    finding.advice = "unless it was taken out of service, " + check_.commands.enable(*port);
  }

  void report_missing_link(Cable cable) {
    if (!graph_.node(match_.nodes_of(cable.a.node).front()).is_switch()) std::swap(cable.a, cable.b);
    for (const auto& [near, far] : {std::pair(cable.a, cable.b), std::pair(cable.b, cable.a)}) {
      const auto port = free_port(near);
      if (!port || !is_blind(*port)) continue;
      check_.expected_behind[*port] = planned_end(far);
      return;
    }
    const LinkEnd a = planned_end(cable.a);
    const LinkEnd b = planned_end(cable.b);
    Finding& finding =
        check_.report(Kind::missing_link, link_text(a, b), {a, b}, "in the baseline, but down or not cabled",
                      "plug in, reseat or replace the cable; " + std::string(or_update));
    explain_port(finding, cable.a);
    explain_port(finding, cable.b);
  }

  // What lies only beyond an absent node is absent because of it.
  void report_absent_members(std::span<const Cable> cables) {
    std::map<NodeIndex, Border> borders;
    std::map<NodeIndex, std::vector<NodeIndex>> absent_neighbours;
    for (const Cable& cable : cables) {
      for (const auto& [near, far] : {std::pair(cable.a, cable.b), std::pair(cable.b, cable.a)}) {
        if (match_.has(near.node)) borders[far.node].cables.push_back({near, far});
        if (!match_.has(near.node) && !match_.has(far.node)) absent_neighbours[near.node].push_back(far.node);
      }
    }
    std::map<NodeIndex, NodeIndex> causes;
    std::deque<NodeIndex> waiting;
    const auto spread = [&] {
      for (; !waiting.empty(); waiting.pop_front()) {
        const NodeIndex cause = causes[waiting.front()];
        const auto neighbours = absent_neighbours.find(waiting.front());
        if (neighbours == absent_neighbours.end()) continue;
        for (const NodeIndex member : neighbours->second) {
          if (!causes.try_emplace(member, cause).second) continue;
          borders[cause].beyond.push_back(to_string(as_written({member, 0})));
          waiting.push_back(member);
        }
      }
    };
    const auto begin_at = [&](NodeIndex member) {
      if (!causes.try_emplace(member, member).second) return;
      borders.try_emplace(member);
      waiting.push_back(member);
    };
    for (const auto& [member, border] : borders) begin_at(member);
    spread();
    for (const auto& [member, neighbours] : absent_neighbours) {
      begin_at(member);
      spread();
    }
    for (auto& [member, border] : borders) {
      std::ranges::sort(border.beyond, naturally_before);
      if (!name_silent_member(border)) report_missing_member(member, std::move(border));
    }
  }

  bool name_silent_member(Border& border) {
    bool is_silent = false;
    for (const Cable& cable : border.cables) {
      const auto port = free_port(cable.a);
      if (!port || !is_blind(*port)) continue;
      check_.expected_behind[*port] = as_written(cable.b);
      if (!std::exchange(is_silent, true)) check_.hidden_behind[*port] = std::move(border.beyond);
    }
    return is_silent;
  }

  void report_missing_member(NodeIndex member, Border border) {
    const LinkEnd missing = as_written({member, 0}).node();
    Finding& finding =
        check_.report(Kind::missing_node, to_string(missing), {}, "in the baseline, but not in the fabric",
                      fmt::format("see that it has power and is cabled{}; {}",
                                  baseline_.is_plan ? ", and that the plan spells it right" : "", or_update));
    std::vector<std::string> places;
    for (const Cable& cable : border.cables) {
      finding.ends.insert(finding.ends.end(), {planned_end(cable.a), as_written(cable.b)});
      places.push_back(to_string(planned_end(cable.a)));
      explain_port(finding, cable.a);
    }
    if (places.size() == 1) {
      finding.subject = link_text(finding.ends[0], finding.ends[1]);
      finding.problem = to_string(missing) + " is " + finding.problem;
    }
    if (places.size() > 1) finding.details.push_back("it should be behind " + some_of(places));
    if (places.empty()) finding.ends.push_back(missing);
    finding.reach = places.size() + border.beyond.size();
    if (border.beyond.empty()) return;
    const std::string count = count_of(border.beyond.size(), "node");
    finding.details.push_back(fmt::format("missing with it, {}: {}", count, some_of(std::move(border.beyond))));
  }

  // Nobody writes the adapters inside switches into a plan.
  [[nodiscard]] bool is_implied(NodeIndex index) const {
    return baseline_.is_plan && is_aggregation_node(graph_.node(index));
  }

  // The hosts of a new switch came with it.
  void report_additions() {
    std::map<NodeIndex, std::vector<std::string>> new_nodes;
    for (NodeIndex index = 0; index < graph_.size(); ++index) {
      if (!match_.is_stranger(index) || is_implied(index) || match_.nameless().contains(index)) continue;
      const auto switches = neighbouring_switches(graph_, index);
      if (graph_.node(index).is_switch() || switches.empty() || !match_.is_stranger(switches.front()) ||
          match_.nameless().contains(switches.front())) {
        new_nodes.try_emplace(index);
      } else {
        new_nodes[switches.front()].push_back(to_string(check_.node_at(index)));
      }
    }
    for (auto& [index, hosts] : new_nodes) {
      Finding& finding =
          report_node(Kind::new_node, index, to_string(check_.node_at(index)) + " is not in the baseline",
                      "find out who added it; " + std::string(or_update));
      finding.reach += hosts.size();
      if (!hosts.empty()) finding.details.push_back("new with it: " + some_of(std::move(hosts)));
    }
    for (const Link& link : graph_.links()) {
      if (claimed_.contains(link.a) || match_.is_stranger(link.a.node) || match_.is_stranger(link.b.node)) continue;
      check_.report_link(Kind::new_link, link.a, "not in the baseline", "unplug the cable; " + std::string(or_update))
          .ports.clear();
    }
  }

  FabricCheck& check_;
  const Graph& graph_;
  const Baseline& baseline_;
  BaselineMatch& match_;
  RepeatedNames repeated_;  // in the baseline
  std::set<PortRef> claimed_;
  std::vector<Move> moves_;
};

}  // namespace

void compare_with_baseline(FabricCheck& check) {
  if (!check.criteria.baseline) return;
  if (const Topology& topology = check.snapshot.topology; topology.is_listing() && !topology.failures.empty()) {
    check.verdict.unchecked.push_back({"baseline", "the cabling: what the file leaves out would pass for missing"});
    return;
  }
  const Baseline& baseline = *check.criteria.baseline;
  BaselineMatch match(baseline, check.graph, check.criteria.names);
  std::vector<Cable> cables = match.cables();
  for (const Snapshot& other : check.circumstances.all_fabrics) {
    if (&other == &check.snapshot) continue;
    const BaselineMatch there(baseline, other.graph(), check.criteria.names);
    const auto is_only_there = [&](PortRef end) { return there.has(end.node) && !match.has(end.node); };
    std::erase_if(cables, [&](const Cable& cable) { return is_only_there(cable.a) || is_only_there(cable.b); });
  }
  if (!match.is_of_this_fabric()) {
    check.verdict.unchecked.push_back({"baseline", "the cabling: the baseline has none of this fabric's switches"});
    return;
  }
  if (const auto adapter = match.unknown_adapter()) {
    check.verdict.unchecked.push_back(
        {"baseline",
         fmt::format("which adapter each cable is in: none is called as in the plan, such as \"{}\"", *adapter)});
  }
  Comparison(check, baseline, match).run(std::move(cables));
}

}  // namespace ibx::check
