// Links that came or went while the fabric was watched.
#include "base/text.h"
#include "check/rules.h"
#include "check/rules/wording.h"

namespace ibx::check {

void check_link_changes(const Evidence& evidence, Findings& findings) {
  for (const LinkChange& change : evidence.link_changes) {
    AtCable cable{evidence.end_at(change.port), change.far};
    if (evidence.graph.port(change.port).peer) cable = evidence.cable_at(change.port);
    Finding finding{.kind = Kind::flapping_link,
                    .places = {cable},
                    .problem = change.how,
                    .advice = "unless a node was restarting or someone was cabling, reseat or replace the cable"};
    // A node that went as a whole is one cause. Ports whose far ends were never seen may be the ends of one cable.
    if (!change.far.index) finding.cause = raw(change.far.guid.value_or(Guid{}));
    if (!change.far.index && change.far.guid && evidence.roles.of(change.port) > Facing::host) {
      finding.subject = {AtNode{change.far.whole_node()}};
      finding.details.push_back("behind " + to_string(cable.a));
      finding.may_hide = MayHide::a_host;
    }
    findings.add(std::move(finding));
  }
}

void check_past_falls(const Evidence& evidence, Findings& findings) {
  const Graph& graph = evidence.graph;
  for (const auto& [cable, count, last] : evidence.run.past_falls) {
    const auto port = graph.find(cable.a.guid.value_or(Guid{}), cable.a.port.value_or(0));
    if (count < fewest_falls_of_a_flap || !port) continue;
    // A link that is down is told as such, and one to another node is another cable.
    if (!graph.port(*port).peer || evidence.far_end(*port).guid != cable.b.guid) continue;
    Finding finding = at_cable(evidence, Kind::flapping_link, *port,
                               fmt::format("went down {} in the last 24 hours", count_of(count, "time")),
                               "unless someone was cabling, reseat or replace the cable; 'ibx history' has each fall");
    finding.details.push_back("last at " + ibx::to_string(last));
    finding.weight = count;
    findings.add(std::move(finding));
  }
}

}  // namespace ibx::check
