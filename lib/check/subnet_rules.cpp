// The subnet manager and its work: LIDs, and links that are Active.
#include <algorithm>

#include "base/text.h"
#include "check/inspection.h"

namespace ibx::check {
namespace {

End end_of(const Inspection& inspection, const Manager& manager) {
  if (manager.port) return inspection.end_at(*manager.port);
  return {.guid = manager.info ? std::optional(manager.info->get(SmInfo::guid)) : std::nullopt,
          .lid = inspection.survey.sm_lid};
}

std::string condition_of(const Inspection& inspection, const Manager& manager) {
  constexpr std::array<std::string_view, 4> states{"not active", "still discovering", "standing by", "master"};
  const std::string who =
      manager.port ? to_string(end_of(inspection, manager)) : fmt::format("LID {}", raw(inspection.survey.sm_lid));
  if (!manager.info)
    return fmt::format("the one on {} does not tell its state ({})", who, describe(manager.info.error()));
  const size_t state = raw(manager.info->get(SmInfo::state));
  return fmt::format("the one on {} is {}, with priority {}", who,
                     state < states.size() ? states.at(state) : "confused", manager.info->get(SmInfo::priority));
}

// The state of a link that is physically up, by its less advanced end.
PortState state_of(const Graph& graph, const Link& link) {
  PortState state = PortState::active;
  for (const PortRef end : {link.a, link.b}) {
    if (const auto& info = graph.port(end).info) state = std::min(state, info->get(PortInfo::state));
  }
  return state;
}

std::vector<Link> inactive_links(const Graph& graph) {
  std::vector<Link> links = graph.links();
  std::erase_if(links, [&](const Link& link) { return state_of(graph, link) == PortState::active; });
  return links;
}

bool lacks_lid(const Graph& graph, PortRef port) {
  const Node& node = graph.node(port.node);
  return node.ports[node.is_switch() ? 0 : port.port].info && !is_unicast(node.lid(port.port));
}

void report_no_master(Inspection& inspection) {
  const Graph& graph = inspection.graph;
  const auto& managers = inspection.survey.managers;
  Finding& finding = inspection.report(
      Kind::no_master_sm, "the fabric", {},
      managers.empty() ? "it has no subnet manager" : "no subnet manager is master",
      managers.empty() ? "start one, on a host ('systemctl start opensm') or on a managed switch"
                       : "run again in a minute; if none has become master, read their logs and restart one");
  for (const Manager& manager : managers) {
    finding.ends.push_back(end_of(inspection, manager));
    finding.details.push_back(condition_of(inspection, manager));
  }
  size_t without_lid = 0;
  for (const PortRef port : graph.end_ports()) {
    without_lid += lacks_lid(graph, port) ? 1 : 0;
    if (!managers.empty() || lacks_lid(graph, port) || graph.node(port.node).lid(port.port) != inspection.survey.sm_lid)
      continue;
    finding.ends.push_back(inspection.end_at(port));
    finding.details.push_back("the last master was on " + to_string(finding.ends.back()));
  }
  const size_t inactive = inactive_links(graph).size();
  finding.details.push_back(inactive + without_lid == 0
                                ? "traffic still flows, but no link that comes up will become Active"
                                : fmt::format("waiting for a master: {} not Active, {} without a LID",
                                              count_of(inactive, "link"), count_of(without_lid, "port")));
}

// Whether there is a master.
bool check_managers(Inspection& inspection) {
  std::vector<End> masters;
  std::vector<std::string> conditions;
  for (const Manager& manager : inspection.survey.managers) {
    if (!manager.is_master()) continue;
    masters.push_back(end_of(inspection, manager));
    conditions.push_back(condition_of(inspection, manager));
  }
  if (masters.empty()) {
    report_no_master(inspection);
    return false;
  }
  if (masters.size() == 1) {
    inspection.verdict.master_sm = masters.front();
  } else {
    inspection
        .report(Kind::several_master_sms, "the fabric", masters,
                fmt::format("{} subnet managers are master", masters.size()),
                "stop all but one; managers whose SM_Keys differ never hand over to each other")
        .details = std::move(conditions);
  }
  for (const Manager& manager : inspection.survey.managers) {
    if (manager.info || !manager.port) continue;
    const End end = inspection.end_at(*manager.port);
    inspection.report(Kind::silent_sm, to_string(end), {end},
                      fmt::format("its subnet manager does not tell its state ({})", describe(manager.info.error())),
                      "restart that manager, or it may not take over when the master fails");
  }
  return true;
}

void report_shared_lid(Inspection& inspection, Lid lid, std::span<const PortRef> holders) {
  std::vector<End> ends;
  std::vector<std::string> places;
  for (const PortRef port : holders) {
    ends.push_back(inspection.end_at(port));
    const auto peer = inspection.graph.port(port).peer;
    places.push_back(to_string(ends.back()) + (peer ? " (behind " + to_string(inspection.end_at(*peer)) + ")" : ""));
  }
  inspection
      .report(Kind::duplicate_lid, fmt::format("LID {}", raw(lid)), std::move(ends),
              fmt::format("{} ports have it: {}", holders.size(), some_of(std::move(places))),
              "have the subnet manager sweep (SIGHUP to opensm); if this stays, look for a second manager or a "
              "mistake in its guid2lid file")
      .reach = holders.size();
}

// With an LMC a port has a range of LIDs, and ranges that overlap are one finding.
void check_shared_lids(Inspection& inspection) {
  const Graph& graph = inspection.graph;
  const auto first_lid = [&](PortRef port) { return size_t{raw(graph.node(port.node).lid(port.port))}; };
  std::vector<PortRef> ports = graph.end_ports();
  const auto& failures = inspection.survey.now.sweep.failures;
  std::erase_if(ports, [&](PortRef port) {
    const auto failure = std::ranges::lower_bound(failures, port, {}, &SweepFailure::at);
    const bool is_stale =
        failure != failures.end() && failure->at() == port && failure->kind == SweepFailure::Kind::lid_changed;
    return is_stale || !is_unicast(graph.node(port.node).lid(port.port));
  });
  std::ranges::stable_sort(ports, {}, first_lid);
  for (size_t first = 0, end = 0; first < ports.size(); first = end) {
    size_t next_free = 0;
    do {
      next_free =
          std::max(next_free, first_lid(ports[end]) + (size_t{1} << graph.node(ports[end].node).lmc(ports[end].port)));
    } while (++end < ports.size() && first_lid(ports[end]) < next_free);
    if (end - first == 1) continue;
    report_shared_lid(inspection, static_cast<Lid>(first_lid(ports[first + 1])),
                      std::span(ports).subspan(first, end - first));
  }
}

void check_missing_lids(Inspection& inspection) {
  const std::string advice = "read the subnet manager's log: it may lack the node's M_Key, or have run out of LIDs";
  for (const PortRef port : inspection.graph.end_ports()) {
    if (!lacks_lid(inspection.graph, port)) continue;
    const End end = inspection.end_at(port);
    const auto peer = inspection.graph.port(port).peer;
    if (!peer) {
      inspection.report(Kind::missing_lid, to_string(end), {end}, "it has no LID", advice).reach =
          inspection.graph.node(port.node).port_count();
    } else if (state_of(inspection.graph, {port, *peer}) == PortState::active) {
      inspection.report_link(Kind::missing_lid, port, to_string(end) + " has no LID", advice);
    }
  }
}

void check_link_states(Inspection& inspection) {
  const Graph& graph = inspection.graph;
  const auto is_unmanaged_switch = [&](PortRef end) {
    return graph.node(end.node).is_switch() && lacks_lid(graph, end);
  };
  for (const Link& link : inactive_links(graph)) {
    if (is_unmanaged_switch(link.a) || is_unmanaged_switch(link.b)) continue;
    inspection.report_link(
        Kind::inactive_link, link.a,
        fmt::format("up but in {}, not Active, so no data can pass", to_string(state_of(graph, link))),
        "if it has not just come up, read the subnet manager's log; " +
            inspection.port_command(inspection.leading_end(link.a), "reset") + " trains it again");
  }
}

}  // namespace

void check_subnet(Inspection& inspection) {
  check_shared_lids(inspection);
  if (!check_managers(inspection)) return;
  check_missing_lids(inspection);
  check_link_states(inspection);
}

}  // namespace ibx::check
