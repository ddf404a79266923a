// Links that were up at one end of the interval and down at the other. Their counters need not show it.
#include "base/text.h"
#include "check/inspection.h"

namespace ibx::check {
namespace {

struct LinkChange {
  PortRef port;  // in the present graph
  End far;
  std::optional<PortRef> far_port;  // where that node is in the present graph
  bool came_up;
};

void report_changes(Inspection& inspection, std::span<const LinkChange> changes) {
  const LinkChange& first = changes.front();
  const std::string how = first.came_up ? "came up during the interval" : "went down during the interval";
  Finding& finding =
      inspection.report(Kind::flapping_link, link_text(inspection.end_at(first.port), first.far), {}, how,
                        "unless a node was restarting or someone was cabling, reseat or replace the cable");
  std::vector<std::string> places;
  for (const LinkChange& change : changes) {
    finding.ends.insert(finding.ends.end(), {inspection.end_at(change.port), change.far});
    finding.ports.push_back(change.port);
    if (change.far_port) finding.ports.push_back(*change.far_port);
    places.push_back(to_string(inspection.end_at(change.port)));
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
  ChangeFinder(Inspection& inspection, const Graph& earlier)
      : inspection_(inspection), now_(inspection.graph), earlier_(earlier) {}

  void compare(PortRef port, PortRef was) {
    const Port& present = now_.port(port);
    const Port& past = earlier_.port(was);
    // A node that has fallen silent keeps the name that it had.
    if (past.peer && !present.peer)
      inspection_.expected_behind.try_emplace(port, inspection_.end_in(earlier_, *past.peer));
    if (!present.info || !past.info || present.link_up() == past.link_up()) return;
    LinkChange change{port, inspection_.far_end(port), present.peer, present.link_up()};
    if (past.peer) change.far_port = present_place_of(*past.peer);
    if (change.far.guid && (!now_.find(*change.far.guid) || !earlier_.find(*change.far.guid))) {
      by_far_node_[*change.far.guid].push_back(change);
    } else if (!change.far_port || port < *change.far_port || !now_.node(change.far_port->node).is_switch()) {
      report_changes(inspection_, {&change, 1});
    }
  }

  // A node that came or went as a whole is one cause.
  void report_nodes() {
    for (const auto& [guid, changes] : by_far_node_) report_changes(inspection_, changes);
  }

 private:
  [[nodiscard]] std::optional<PortRef> present_place_of(PortRef was) const {
    const auto node = now_.find(earlier_.node(was.node).guid());
    if (!node || was.port > now_.node(*node).port_count()) return std::nullopt;
    return PortRef{*node, was.port};
  }

  Inspection& inspection_;
  const Graph& now_;
  const Graph& earlier_;
  std::map<Guid, std::vector<LinkChange>> by_far_node_;
};

}  // namespace

void check_link_changes(Inspection& inspection) {
  if (!inspection.survey.earlier) return;
  const Graph& earlier = inspection.survey.earlier->discovery.graph;
  ChangeFinder finder(inspection, earlier);
  for (NodeIndex index = 0; index < inspection.graph.size(); ++index) {
    const Node& node = inspection.graph.node(index);
    const auto was = earlier.find(node.guid());
    // Discovery reads an adapter's port only while its link is up, unless it is the local one.
    if (!was || (!node.is_switch() && index != inspection.graph.origin().node)) continue;
    for (unsigned each = 1; each <= std::min(node.port_count(), earlier.node(*was).port_count()); ++each) {
      const auto number = static_cast<PortNumber>(each);
      finder.compare({index, number}, {*was, number});
    }
  }
  finder.report_nodes();
}

}  // namespace ibx::check
