// Puts what a survey of the forwarding tables found into words, one finding for each cause.
#include <algorithm>

#include "base/text.h"
#include "check/rules.h"
#include "check/rules/wording.h"
#include "report/failures.h"
#include "routing/route_report.h"

namespace ibx::check {
namespace {

using routing::CreditLoop;
using routing::CrowdedUplink;
using routing::RouteFault;
using routing::TreeFault;

constexpr std::string_view route_again = "have the subnet manager route again (for OpenSM, send it SIGHUP)";

class RouteFindings {
 public:
  RouteFindings(const Evidence& evidence, Findings& findings) : evidence_(evidence), findings_(findings) {}

  void add_faults(std::span<const RouteFault> faults);
  void add_credit_loop(const CreditLoop& loop, std::string_view why_lanes_are_unknown);
  void add_tree_fault(const TreeFault& fault);
  void add_crowded(std::span<const CrowdedUplink> crowded);

 private:
  void add_alike(std::span<const RouteFault* const> alike);
  [[nodiscard]] std::string cause_of(const RouteFault& fault, bool of_several) const;
  [[nodiscard]] std::string advice_for(const RouteFault& fault) const;
  [[nodiscard]] std::string destinations_of(const RouteFault& fault) const;
  // Gives the finding these links, and a line for each of the first few.
  void list_links(Finding& finding, std::span<const PortRef> exits, std::span<const uint8_t> lanes = {}) const;
  [[nodiscard]] Place place_at(PortRef port) const {
    return port.port == 0 ? Place(AtNode{evidence_.node_at(port.node)}) : Place(AtPort{evidence_.end_at(port)});
  }
  [[nodiscard]] std::string name_at(PortRef port) const { return to_string(evidence_.end_at(port)); }

  const Evidence& evidence_;
  const Graph& graph_ = evidence_.graph;
  LidIndex lids_{graph_};
  Findings& findings_;
};

// Switches that all lack the same entries have one cause, which is none of them. So have the planes of a cable.
void RouteFindings::add_faults(std::span<const RouteFault> faults) {
  std::map<std::pair<size_t, uint64_t>, std::vector<const RouteFault*>> lacking;
  std::map<std::pair<RouteFault::Cause, PortRef>, std::vector<const RouteFault*>> by_socket;
  for (const RouteFault& fault : faults) {
    if (fault.cause == RouteFault::Cause::no_entry) {
      lacking[{fault.lid_count, fault.lid_digest}].push_back(&fault);
    } else {
      by_socket[{fault.cause, evidence_.cables.socket_of(fault.at).front()}].push_back(&fault);
    }
  }
  for (const auto& [socket, alike] : by_socket) add_alike(alike);
  for (const auto& [destinations, alike] : lacking) add_alike(alike);
}

void RouteFindings::add_alike(std::span<const RouteFault* const> alike) {
  const RouteFault& fault = *std::ranges::max(alike, {}, &RouteFault::host_pairs);
  // The same hosts are on every plane, so the plane that cuts off most stands for all.
  std::map<Plane, uint64_t> by_plane;
  uint64_t host_pairs = 0, management_pairs = 0;
  for (const RouteFault* one : alike) {
    host_pairs = std::max(host_pairs, by_plane[one->plane] += one->host_pairs);
    management_pairs += one->management_pairs;
  }
  const Kind kind = fault.cause == RouteFault::Cause::loop ? Kind::forwarding_loop : Kind::dead_end;
  Finding finding{.kind = host_pairs == 0 ? Kind::unreachable_switch : kind, .advice = advice_for(fault)};
  finding.weight = host_pairs != 0 ? host_pairs : management_pairs;
  const std::string cut_off = host_pairs != 0 ? count_of(host_pairs, "host pair")
                                              : count_of(management_pairs, "route") + " for managing switches";
  finding.problem = fmt::format("{}, which cuts off {}", cause_of(fault, alike.size() > 1), cut_off);
  if (fault.plane != no_plane) {
    finding.problem +=
        by_plane.size() == 1 ? fmt::format(" on plane {}", fault.plane) : fmt::format(" on {} planes", by_plane.size());
  }
  if (fault.cause == RouteFault::Cause::loop) {
    for (const PortRef exit : fault.loop) finding.subject.push_back(place_at({exit.node, 0}));
    list_links(finding, fault.loop);
  } else if (fault.cause == RouteFault::Cause::no_entry) {
    for (const RouteFault* one : alike) finding.places.push_back(place_at(one->at));
  } else {
    finding.places.push_back(place_at(fault.at));
  }
  finding.details.push_back(destinations_of(fault));
  finding.details.push_back(
      fmt::format("for example from {} to {}", name_at(fault.source), name_at(fault.destination)));
  findings_.add(std::move(finding));
}

std::string RouteFindings::cause_of(const RouteFault& fault, bool of_several) const {
  using enum RouteFault::Cause;
  const std::string lids =
      fault.lid_count == 1 ? fmt::format("LID {}", raw(fault.lids.front())) : count_of(fault.lid_count, "LID");
  switch (fault.cause) {
    case no_entry:
      return fmt::format("{} no entry for {}", of_several ? "their tables have" : "its table has", lids);
    case no_such_port:
      return fmt::format("its table sends {} to a port that it does not have", lids);
    case link_down:
      return fmt::format("the table sends {} out by this port, whose link is down", lids);
    case link_not_active:
      return fmt::format("the table sends {} out by this port, whose link is not Active", lids);
    case wrong_end_port:
      if (fault.at.port == 0) return fmt::format("its table takes {} for the switch's own", lids);
      return fmt::format("the table sends {} to the wrong host, {}", lids,
                         name_at(graph_.port(fault.at).peer.value_or(fault.at)));
    case loop:
      return fmt::format("the tables send {} round in a circle", lids);
  }
  return {};
}

std::string RouteFindings::advice_for(const RouteFault& fault) const {
  const Commands& commands = evidence_.commands;
  const bool is_stale =
      fault.cause == RouteFault::Cause::link_down || fault.cause == RouteFault::Cause::link_not_active;
  return fmt::format(
      "{} and read its log; {} shows the path",
      is_stale ? "see that the subnet manager runs and sweeps, since it has not routed round this link," : route_again,
      commands.ibx("trace", {commands.address_of(fault.source), commands.address_of(fault.destination)}));
}

std::string RouteFindings::destinations_of(const RouteFault& fault) const {
  std::vector<std::string> owners;
  for (const Lid lid : fault.lids) {
    owners.push_back(fmt::format("{} (LID {})", name_at(lids_.find(lid).value_or(fault.destination)), raw(lid)));
  }
  const size_t more = fault.lid_count - owners.size();
  return fmt::format("to {}{}", join(owners, ", "), more == 0 ? "" : fmt::format(" and {} more", more));
}

void RouteFindings::list_links(Finding& finding, std::span<const PortRef> exits, std::span<const uint8_t> lanes) const {
  constexpr size_t most_shown = 16;
  for (size_t index = 0; index < exits.size(); ++index) {
    const PlaceEnd near = evidence_.end_at(exits[index]), far = evidence_.far_end(exits[index]);
    finding.places.emplace_back(AtCable{near, far});
    if (index >= most_shown) continue;
    finding.details.push_back(fmt::format("{} -> {}{}", to_string(near), to_string(far),
                                          lanes.empty() ? "" : fmt::format(" on VL {}", lanes[index])));
  }
  if (exits.size() > most_shown) {
    finding.details.push_back(fmt::format("and {} more, which --json lists", exits.size() - most_shown));
  }
}

void RouteFindings::add_credit_loop(const CreditLoop& loop, std::string_view why_lanes_are_unknown) {
  if (loop.lanes.empty()) {
    return findings_.unchecked(
        Topic::routes, fmt::format("whether a cycle of {} from {} is a credit loop, or virtual lanes separate it: {}",
                                   count_of(loop.exits.size(), "link"), name_at(loop.exits.front()),
                                   why_lanes_are_unknown.empty() ? "the SA gave no SL for some paths or groups"
                                                                 : why_lanes_are_unknown));
  }
  Finding finding{.kind = Kind::credit_loop, .weight = loop.links_involved};
  finding.problem =
      fmt::format("a credit loop of {}{}, which can stall all traffic on them", count_of(loop.exits.size(), "link"),
                  loop.needs_multicast ? " that multicast closes" : "");
  list_links(finding, loop.exits, loop.lanes);
  if (loop.links_involved > loop.exits.size()) {
    finding.details.push_back(
        fmt::format("it is entangled with other cycles, on {} links in all", loop.links_involved));
  }
  finding.advice =
      loop.needs_multicast
          ? "give multicast an SL that maps to a lane of its own, or root its trees where unicast is rooted"
          : "choose a routing engine that avoids credit loops, such as updn, ftree or nue; see in the "
            "subnet manager's log that it has not fallen back to minhop, and that its SLs map to different VLs";
  findings_.add(std::move(finding));
}

void RouteFindings::add_tree_fault(const TreeFault& fault) {
  using enum TreeFault::Cause;
  std::vector<std::string> mlids;
  for (const Lid mlid : fault.mlids) mlids.push_back(fmt::format("{:#06x}", raw(mlid)));
  const std::string groups =
      mlids.size() == 1 ? "multicast group " + mlids.front() : count_of(mlids.size(), "multicast group");
  Finding finding{.kind = Kind::broken_multicast, .places = {place_at(fault.at)}, .weight = mlids.size()};
  finding.advice = fmt::format("{} and read its log", route_again);
  if (fault.cause == cycle) finding.problem = fmt::format("it closes a cycle in {}, so packets are duplicated", groups);
  if (fault.cause == dead_link) finding.problem = fmt::format("its link is not Active, which splits {}", groups);
  if (fault.cause == one_way) finding.problem = fmt::format("only the far end of its link is marked for {}", groups);
  if (fault.cause == in_parts) finding.problem = fmt::format("its members of {} are cut off from others", groups);
  if (mlids.size() > 1) finding.details.push_back(some_of(mlids));
  if (fault.cause != cycle) {
    finding.details.push_back(fmt::format("for example, what {} sends to {} does not reach {}", name_at(fault.source),
                                          mlids.front(), name_at(fault.destination)));
  }
  findings_.add(std::move(finding));
}

void RouteFindings::add_crowded(std::span<const CrowdedUplink> crowded) {
  if (crowded.empty()) return;
  const CrowdedUplink& worst = *std::ranges::max_element(crowded, {}, &CrowdedUplink::lids);
  Finding finding{.kind = Kind::unbalanced_routes, .subject = {place_at(worst.port)}, .weight = crowded.size()};
  finding.problem = fmt::format("it carries {} of the {} host LIDs that the switch's {} uplinks could share",
                                worst.lids, worst.lids_of_all_uplinks, worst.uplinks);
  finding.advice = fmt::format("see that the routing engine has all top switches as its roots, and {}", route_again);
  std::vector<std::string> others;
  for (const CrowdedUplink& one : crowded) {
    finding.places.push_back(place_at(one.port));
    if (&one != &worst) others.push_back(name_at(one.port));
  }
  if (!others.empty()) finding.details.push_back("also crowded: " + some_of(std::move(others)));
  findings_.add(std::move(finding));
}

void note_unjudged_routes(const Evidence& evidence, const routing::RouteReport& report, Findings& findings) {
  const auto note = [&](std::string message) { findings.unchecked(Topic::routes, std::move(message)); };
  const uint64_t pairs = report.host_pairs.unknown;
  if (report.private_table_switches != 0) {
    note(fmt::format("the routes of {}: {} may use private forwarding tables, which cannot be read",
                     count_of(pairs, "host pair"), count_of(report.private_table_switches, "switch", "switches")));
  } else if (pairs != 0) {
    note(fmt::format("the routes of {}, which lead through what could not be read", count_of(pairs, "host pair")));
  }
  if (!report.left_out.empty()) {
    note(fmt::format("the routes of {} with no Active link or no LID of its own: {}",
                     count_of(report.left_out.size(), "host port"), list_of(places_at(evidence, report.left_out))));
  }
  if (!evidence.snapshot.tables) return;
  for (const Failure& failure : evidence.snapshot.tables->failures) {
    note("all forwarding tables: " + describe(failure, evidence.link_ends));
  }
}

}  // namespace

void check_routes(const Evidence& evidence, Findings& findings) {
  const routing::RouteReport* report = evidence.run.routes;
  if (report == nullptr) return;
  if (!report->has_tables()) return findings.unchecked(Topic::routes, "the routes: " + report->why_no_tables);
  note_unjudged_routes(evidence, *report, findings);
  RouteFindings routes(evidence, findings);
  routes.add_faults(report->faults);
  for (const CreditLoop& loop : report->credit_loops) routes.add_credit_loop(loop, report->why_lanes_are_unknown);
  for (const TreeFault& fault : report->tree_faults) routes.add_tree_fault(fault);
  routes.add_crowded(report->crowded);
}

}  // namespace ibx::check
