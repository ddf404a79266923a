// Links that came or went while the fabric was watched.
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

}  // namespace ibx::check
