// Links that were up at one end of the interval and down at the other. Their counters need not show it.
#include "base/text.h"
#include "check/fabric_check.h"

namespace ibx::check {
namespace {

struct LinkChange {
  PortRef port;  // in the present graph
  LinkEnd far;
  std::optional<PortRef> far_port;  // where that node is in the present graph
  bool came_up;
};

void report_changes(FabricCheck& check, std::span<const LinkChange> changes) {
  const LinkChange& first = changes.front();
  const std::string how = first.came_up ? "came up during the interval" : "went down during the interval";
  Finding& finding = check.report(Kind::flapping_link, link_text(check.end_at(first.port), first.far), {}, how,
                                  "unless a node was restarting or someone was cabling, reseat or replace the cable");
  std::vector<std::string> places;
  for (const LinkChange& change : changes) {
    finding.ends.insert(finding.ends.end(), {check.end_at(change.port), change.far});
    finding.ports.push_back(change.port);
    if (change.far_port) finding.ports.push_back(*change.far_port);
    places.push_back(to_string(check.end_at(change.port)));
  }
  // Before any finding from the counters of the same cable, which it explains.
  finding.reach = SIZE_MAX;
  if (changes.size() == 1) return;
  finding.subject = to_string(first.far.node());
  finding.problem = fmt::format("its {} links {}", changes.size(), how);
  finding.advice = "see whether it restarted or lost power";
  finding.details.push_back("behind " + some_of(std::move(places)));
}

class ChangeFinder {
 public:
  ChangeFinder(FabricCheck& check, const Graph& earlier) : check_(check), now_(check.graph), earlier_(earlier) {}

  void compare(PortRef port, PortRef was) {
    const Port& present = now_.port(port);
    const Port& past = earlier_.port(was);
    // A node that has fallen silent keeps the name that it had.
    if (past.peer && !present.peer) check_.expected_behind.try_emplace(port, check_.end_in(earlier_, *past.peer));
    if (!present.info || !past.info || present.link_up() == past.link_up()) return;
    LinkChange change{port, check_.far_end(port), present.peer, present.link_up()};
    if (past.peer) change.far_port = present_place_of(*past.peer);
    if (change.far.guid && (!now_.find(*change.far.guid) || !earlier_.find(*change.far.guid))) {
      by_far_node_[*change.far.guid].push_back(change);
    } else if (!change.far_port || port < *change.far_port || !now_.node(change.far_port->node).is_switch()) {
      report_changes(check_, {&change, 1});
    }
  }

  // A node that came or went as a whole is one cause.
  void report_nodes() {
    for (const auto& [guid, changes] : by_far_node_) report_changes(check_, changes);
  }

 private:
  [[nodiscard]] std::optional<PortRef> present_place_of(PortRef was) const {
    const auto node = now_.find(earlier_.node(was.node).guid());
    if (!node || was.port > now_.node(*node).port_count()) return std::nullopt;
    return PortRef{*node, was.port};
  }

  FabricCheck& check_;
  const Graph& now_;
  const Graph& earlier_;
  std::map<Guid, std::vector<LinkChange>> by_far_node_;
};

}  // namespace

void check_link_changes(FabricCheck& check) {
  if (check.circumstances.earlier == nullptr) return;
  const Graph& earlier = check.circumstances.earlier->graph();
  ChangeFinder finder(check, earlier);
  for (NodeIndex index = 0; index < check.graph.size(); ++index) {
    const Node& node = check.graph.node(index);
    const auto was = earlier.find(node.guid());
    // Discovery reads an adapter's port only while its link is up, unless it is the local one.
    if (!was || (!node.is_switch() && index != check.graph.origin().node)) continue;
    for (unsigned each = 1; each <= std::min(node.port_count(), earlier.node(*was).port_count()); ++each) {
      const auto number = static_cast<PortNumber>(each);
      finder.compare({index, number}, {*was, number});
    }
  }
  finder.report_nodes();
}

}  // namespace ibx::check
