// Whether there is one master subnet manager, and others that could take over.
#include <algorithm>

#include "base/text.h"
#include "check/evidence/subnet_state.h"
#include "check/rules.h"
#include "check/rules/wording.h"

namespace ibx::check {
namespace {

std::string_view state_in_words(SmState state) {
  switch (state) {
    case SmState::not_active:
      return "not active";
    case SmState::discovering:
      return "still discovering";
    case SmState::standby:
      return "standing by";
    case SmState::master:
      return "master";
  }
  return "confused";
}

void add_manager(const Evidence& evidence, const Manager& manager, Finding& finding) {
  const PlaceEnd end = evidence.end_of(manager);
  const std::string who = manager.port ? to_string(end) : fmt::format("LID {}", raw(end.lid.value_or(Lid{})));
  finding.places.emplace_back(AtPort{end});
  finding.details.push_back(
      manager.info ? fmt::format("the one on {} is {}, with priority {}", who,
                                 state_in_words(manager.info->get(SmInfo::state)), manager.info->get(SmInfo::priority))
                   : fmt::format("the one on {} does not tell its state ({})", who, manager.why_unknown));
}

Finding no_master(const Evidence& evidence, const Managers& managers) {
  const Graph& graph = evidence.graph;
  const bool has_none = managers.all.empty();
  Finding finding{.kind = Kind::no_master_sm,
                  .subject = {AtFabric()},
                  .problem = has_none ? "it has no subnet manager" : "no subnet manager is master",
                  .advice = has_none
                                ? "start one, on a host ('systemctl start opensm') or on a managed switch"
                                : "run again in a minute; if none has become master, read their logs and restart one"};
  for (const Manager& manager : managers.all) add_manager(evidence, manager, finding);
  size_t without_lid = 0;
  for (const PortRef port : graph.end_ports()) {
    if (lacks_lid(graph, port)) {
      ++without_lid;
    } else if (has_none && graph.node(port.node).lid(port.port) == managers.sm_lid) {
      finding.places.emplace_back(AtPort{evidence.end_at(port)});
      finding.details.push_back("the last master was on " + to_string(finding.places.back()));
    }
  }
  const size_t inactive = inactive_cables(evidence).size();
  finding.details.push_back(inactive + without_lid == 0
                                ? "traffic still flows, but no link that comes up will become Active"
                                : fmt::format("waiting for a master: {} not Active, {} without a LID",
                                              count_of(inactive, "link"), count_of(without_lid, "port")));
  return finding;
}

}  // namespace

void check_managers(const Evidence& evidence, Findings& findings) {
  const std::optional<Managers>& managers = evidence.snapshot.managers;
  if (!managers) return findings.unchecked(Topic::managers, "the subnet managers: the file does not have them");
  if (is_without_master(evidence.snapshot)) return findings.add(no_master(evidence, *managers));
  const auto masters = std::ranges::count_if(managers->all, &Manager::is_master);
  if (masters == 0 && may_hide_master(evidence.snapshot)) {
    return findings.unchecked(Topic::managers, "the master subnet manager: it is behind a port whose key is unknown");
  }
  if (masters == 0) {
    return findings.unchecked(Topic::managers, "which subnet manager is master: the SA answers, but did not say");
  }
  if (masters > 1) {
    Finding finding{.kind = Kind::several_master_sms,
                    .subject = {AtFabric()},
                    .problem = fmt::format("{} subnet managers are master", masters),
                    .advice = "stop all but one; managers whose SM_Keys differ never hand over to each other"};
    for (const Manager& manager : managers->all) {
      if (manager.is_master()) add_manager(evidence, manager, finding);
    }
    findings.add(std::move(finding));
  }
  for (const Manager& manager : managers->all) {
    if (manager.info || !manager.port) continue;
    findings.add({.kind = Kind::silent_sm,
                  .places = {AtPort{evidence.end_of(manager)}},
                  .problem = fmt::format("its subnet manager does not tell its state ({})", manager.why_unknown),
                  .advice = "restart that manager, or it may not take over when the master fails"});
  }
}

}  // namespace ibx::check
