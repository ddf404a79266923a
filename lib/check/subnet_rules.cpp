// The subnet manager and its work: LIDs, and links that are Active.
#include <algorithm>

#include "base/text.h"
#include "check/fabric_check.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

LinkEnd manager_end(const FabricCheck& check, const Manager& manager) {
  if (manager.port) return check.end_at(*manager.port);
  return {.guid = manager.info ? std::optional(manager.info->get(SmInfo::guid)) : std::nullopt,
          .lid = check.snapshot.managers->sm_lid};
}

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

std::string condition_of(const FabricCheck& check, const Manager& manager) {
  const std::string who = manager.port ? to_string(manager_end(check, manager))
                                       : fmt::format("LID {}", raw(check.snapshot.managers->sm_lid));
  if (!manager.info) return fmt::format("the one on {} does not tell its state ({})", who, manager.why_unknown);
  return fmt::format("the one on {} is {}, with priority {}", who, state_in_words(manager.info->get(SmInfo::state)),
                     manager.info->get(SmInfo::priority));
}

bool has_state(const Port& port) { return port.info && port.info->get(PortInfo::state) != PortState::no_change; }

// The state of a link that is physically up, by its less advanced end.
PortState state_of(const Graph& graph, const Link& link) {
  PortState state = PortState::active;
  for (const PortRef end : {link.a, link.b}) {
    if (has_state(graph.port(end))) state = std::min(state, graph.port(end).info->get(PortInfo::state));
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
  return node.is_addressed(port.port) && !is_unicast(node.lid(port.port));
}

void report_no_master(FabricCheck& check) {
  const Graph& graph = check.graph;
  const auto& managers = check.snapshot.managers->all;
  Finding& finding = check.report(
      Kind::no_master_sm, "the fabric", {},
      managers.empty() ? "it has no subnet manager" : "no subnet manager is master",
      managers.empty() ? "start one, on a host ('systemctl start opensm') or on a managed switch"
                       : "run again in a minute; if none has become master, read their logs and restart one");
  for (const Manager& manager : managers) {
    finding.ends.push_back(manager_end(check, manager));
    finding.details.push_back(condition_of(check, manager));
  }
  size_t without_lid = 0;
  for (const PortRef port : graph.end_ports()) {
    without_lid += lacks_lid(graph, port) ? 1 : 0;
    if (!managers.empty() || lacks_lid(graph, port) ||
        graph.node(port.node).lid(port.port) != check.snapshot.managers->sm_lid)
      continue;
    finding.ends.push_back(check.end_at(port));
    finding.details.push_back("the last master was on " + to_string(finding.ends.back()));
  }
  const size_t inactive = inactive_links(graph).size();
  finding.details.push_back(inactive + without_lid == 0
                                ? "traffic still flows, but no link that comes up will become Active"
                                : fmt::format("waiting for a master: {} not Active, {} without a LID",
                                              count_of(inactive, "link"), count_of(without_lid, "port")));
}

void list_managers(FabricCheck& check) {
  auto& standings = check.verdict.managers.emplace();
  for (const Manager& manager : check.snapshot.managers->all) {
    standings.push_back({manager_end(check, manager)});
    if (!manager.info) continue;
    standings.back().priority = manager.info->get(SmInfo::priority);
    standings.back().state = manager.info->get(SmInfo::state);
  }
  std::ranges::stable_sort(standings, std::greater(), [](const ManagerStanding& one) {
    return std::pair(one.state == SmState::master, one.priority);
  });
}

// Whether there is a master.
bool check_managers(FabricCheck& check) {
  list_managers(check);
  std::vector<LinkEnd> masters;
  std::vector<std::string> conditions;
  for (const Manager& manager : check.snapshot.managers->all) {
    if (!manager.is_master()) continue;
    masters.push_back(manager_end(check, manager));
    conditions.push_back(condition_of(check, manager));
  }
  if (masters.empty()) {
    report_no_master(check);
    return false;
  }
  if (masters.size() == 1) {
    check.verdict.master_sm = masters.front();
  } else {
    check
        .report(Kind::several_master_sms, "the fabric", masters,
                fmt::format("{} subnet managers are master", masters.size()),
                "stop all but one; managers whose SM_Keys differ never hand over to each other")
        .details = std::move(conditions);
  }
  for (const Manager& manager : check.snapshot.managers->all) {
    if (manager.info || !manager.port) continue;
    const LinkEnd end = check.end_at(*manager.port);
    check.report(Kind::silent_sm, to_string(end), {end},
                 fmt::format("its subnet manager does not tell its state ({})", manager.why_unknown),
                 "restart that manager, or it may not take over when the master fails");
  }
  return true;
}

size_t lid_after(const Node& node, PortNumber port) { return raw(node.lid(port)) + (size_t{1} << node.lmc(port)); }

void report_shared_lid(FabricCheck& check, Lid lid, std::span<const PortRef> holders) {
  std::vector<LinkEnd> ends;
  std::vector<std::string> places, ranges;
  for (const PortRef port : holders) {
    ends.push_back(check.end_at(port));
    if (const Node& node = check.graph.node(port.node); node.lmc(port.port) != 0) {
      ranges.push_back(fmt::format("{} has LIDs {} to {} (LMC {})", to_string(ends.back()), raw(node.lid(port.port)),
                                   lid_after(node, port.port) - 1, node.lmc(port.port)));
    }
    const auto peer = check.graph.port(port).peer;
    places.push_back(to_string(ends.back()) + (peer ? " (behind " + to_string(check.end_at(*peer)) + ")" : ""));
  }
  Finding& finding =
      check.report(Kind::duplicate_lid, fmt::format("LID {}", raw(lid)), std::move(ends),
                   fmt::format("{} ports have it: {}", holders.size(), some_of(std::move(places))),
                   "have the subnet manager sweep (SIGHUP to opensm); if this stays, look for a second manager or a "
                   "mistake in its guid2lid file");
  finding.reach = holders.size();
  if (!ranges.empty()) finding.details.push_back(some_of(std::move(ranges)));
}

// With an LMC a port has a range of LIDs, and each overlap is told at the LID where it begins.
void check_shared_lids(FabricCheck& check) {
  const Graph& graph = check.graph;
  const auto first_lid = [&](PortRef port) { return size_t{raw(graph.node(port.node).lid(port.port))}; };
  std::vector<PortRef> ports = graph.end_ports();
  std::erase_if(ports, [&](PortRef port) {
    const Failure* failure = check.snapshot.counters ? check.snapshot.counters->failure_at(port) : nullptr;
    const bool is_stale = failure != nullptr && failure->kind == Failure::Kind::lid_changed;
    return is_stale || !is_unicast(graph.node(port.node).lid(port.port));
  });
  std::ranges::stable_sort(ports, {}, first_lid);
  std::vector<PortRef> holders;
  for (size_t next = 0; next < ports.size();) {
    const size_t lid = first_lid(ports[next]);
    std::erase_if(holders, [&](PortRef port) { return lid_after(graph.node(port.node), port.port) <= lid; });
    for (; next < ports.size() && first_lid(ports[next]) == lid; ++next) holders.push_back(ports[next]);
    if (holders.size() > 1) report_shared_lid(check, static_cast<Lid>(lid), holders);
  }
}

void report_many_without_lid(FabricCheck& check, std::span<const PortRef> ports) {
  std::vector<LinkEnd> ends;
  std::map<Lid, std::vector<std::string>> by_value;
  for (const PortRef port : ports) {
    ends.push_back(check.end_at(port));
    by_value[check.graph.node(port.node).lid(port.port)].push_back(to_string(ends.back()));
  }
  Finding& finding = check.report(
      Kind::missing_lid, count_of(ports.size(), "port"), std::move(ends), "they have no LID",
      "if they have not just come up, read the subnet manager's log: it may be stuck, lack their M_Key, or have run "
      "out of LIDs");
  finding.reach = ports.size();
  for (auto& [lid, names] : by_value) {
    std::ranges::sort(names, naturally_before);
    const std::string count = count_of(names.size(), "port");
    finding.details.push_back(fmt::format("{} with {} in its place: {}", count, raw(lid), some_of(std::move(names))));
  }
}

void check_missing_lids(FabricCheck& check) {
  const Graph& graph = check.graph;
  std::vector<PortRef> ports = graph.end_ports();
  std::erase_if(ports, [&](PortRef port) {
    const auto peer = graph.port(port).peer;
    return !lacks_lid(graph, port) || (peer && state_of(graph, {port, *peer}) != PortState::active);
  });
  constexpr size_t fewest_of_one_cause = 3;
  if (ports.size() >= fewest_of_one_cause) return report_many_without_lid(check, ports);
  const std::string advice = "read the subnet manager's log: it may lack the node's M_Key, or have run out of LIDs";
  for (const PortRef port : ports) {
    const LinkEnd end = check.end_at(port);
    if (graph.port(port).peer) {
      check.report_link(Kind::missing_lid, port, to_string(end) + " has no LID", advice);
    } else {
      check.report(Kind::missing_lid, to_string(end), {end}, "it has no LID", advice).reach =
          graph.node(port.node).port_count();
    }
  }
}

void check_link_states(FabricCheck& check) {
  const Graph& graph = check.graph;
  const auto is_unmanaged_switch = [&](PortRef end) {
    return graph.node(end.node).is_switch() && lacks_lid(graph, end);
  };
  for (const Link& link : inactive_links(graph)) {
    if (is_unmanaged_switch(link.a) || is_unmanaged_switch(link.b)) continue;
    check.report_link(Kind::inactive_link, link.a,
                      fmt::format("up but in {}, not Active, so no data can pass", to_string(state_of(graph, link))),
                      "if it has not just come up, read the subnet manager's log; " +
                          check.commands.retrain(check.leading_end(link.a)) + " trains it again");
  }
}

// One cause, where the file cannot show that there is no master.
bool report_if_no_port_has_lid(FabricCheck& check) {
  const std::vector<PortRef> ports = check.graph.end_ports();
  const auto has_lid = [&](PortRef port) { return is_unicast(check.graph.node(port.node).lid(port.port)); };
  const auto lacking =
      static_cast<size_t>(std::ranges::count_if(ports, [&](PortRef port) { return lacks_lid(check.graph, port); }));
  if (lacking == 0 || std::ranges::any_of(ports, has_lid)) return false;
  if (lacking != ports.size()) {
    // As in a file that was written by hand.
    check.verdict.unchecked.push_back(
        {"lids", fmt::format("the LID of {}: the file has only placeholders", count_of(lacking, "port"))});
    return true;
  }
  check.report(Kind::missing_lid, "the fabric", {}, "no port has a LID", "see that a subnet manager is running");
  return true;
}

void note_what_a_dump_lacks(FabricCheck& check) {
  const Graph& graph = check.graph;
  std::vector<Gap>& gaps = check.verdict.unchecked;
  const auto stateless = static_cast<size_t>(std::ranges::count_if(graph.links(), [&](const Link& link) {
    return !has_state(graph.port(link.a)) && !has_state(graph.port(link.b));
  }));
  if (stateless != 0)
    gaps.push_back({"states", fmt::format("the state of {}: the file does not have it", count_of(stateless, "link"))});
  const auto unaddressed = static_cast<size_t>(std::ranges::count_if(
      graph.end_ports(), [&](PortRef port) { return !graph.node(port.node).is_addressed(port.port); }));
  if (unaddressed != 0)
    gaps.push_back({"lids", fmt::format("the LID of {}: the file does not have it", count_of(unaddressed, "port"))});
  std::vector<std::string> blind;
  for (const PortRef port : ports_with_counters(graph)) {
    if (!graph.port(port).peer) blind.push_back(to_string(check.end_at(port)));
  }
  if (!blind.empty()) {
    gaps.push_back({"fabric", fmt::format("what is behind {}: the link is up, but the file has no far end",
                                          some_of(std::move(blind)))});
  }
}

}  // namespace

void check_subnet(FabricCheck& check) {
  if (check.snapshot.topology.is_dump()) note_what_a_dump_lacks(check);
  check_shared_lids(check);
  if (!check.snapshot.managers) {
    check.verdict.unchecked.push_back({"managers", "the subnet managers: the file does not have them"});
    if (report_if_no_port_has_lid(check)) return;
  } else if (!check_managers(check)) {
    return;
  }
  check_missing_lids(check);
  check_link_states(check);
}

}  // namespace ibx::check
