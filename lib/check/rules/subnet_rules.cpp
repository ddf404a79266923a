// The subnet manager's work: LIDs, and links that are Active.
#include <algorithm>

#include "base/text.h"
#include "check/evidence/subnet_state.h"
#include "check/rules.h"
#include "check/rules/wording.h"
#include "model/analysis/cut_off.h"
#include "model/tiers.h"

namespace ibx::check {
namespace {

// Fewer ports than this can each lack a LID for its own reason.
constexpr size_t fewest_ports_of_one_cause = 3;

size_t lid_after(const Node& node, PortNumber port) { return raw(node.lid(port)) + (size_t{1} << node.lmc(port)); }

Finding shared_lid(const Evidence& evidence, Lid lid, std::span<const PortRef> holders) {
  std::vector<std::string> places, ranges;
  for (const PortRef port : holders) {
    const std::string name = to_string(evidence.end_at(port));
    if (const Node& node = evidence.graph.node(port.node); node.lmc(port.port) != 0) {
      ranges.push_back(fmt::format("{} has LIDs {} to {} (LMC {})", name, raw(node.lid(port.port)),
                                   lid_after(node, port.port) - 1, node.lmc(port.port)));
    }
    const auto peer = evidence.graph.port(port).peer;
    places.push_back(name + (peer ? " (behind " + to_string(evidence.end_at(*peer)) + ")" : ""));
  }
  Finding finding{.kind = Kind::duplicate_lid,
                  .subject = {AtAddress{AtAddress::Type::lid, raw(lid)}},
                  .places = places_at(evidence, holders),
                  .problem = fmt::format("{} ports have it: {}", holders.size(), some_of(places)),
                  .advice =
                      "have the subnet manager sweep (SIGHUP to opensm); if this stays, look for a second "
                      "manager or a mistake in its guid2lid file",
                  .weight = holders.size()};
  if (!ranges.empty()) finding.details.push_back(some_of(ranges));
  return finding;
}

// With an LMC a port has a range of LIDs, and each overlap is told at the LID where it begins.
void check_shared_lids(const Evidence& evidence, Findings& findings) {
  const Graph& graph = evidence.graph;
  const auto first_lid = [&](PortRef port) { return size_t{raw(graph.node(port.node).lid(port.port))}; };
  std::vector<PortRef> ports = graph.end_ports();
  std::erase_if(ports, [&](PortRef port) {
    const Failure* failure = evidence.snapshot.counters ? evidence.snapshot.counters->failure_at(port) : nullptr;
    const bool is_stale = failure != nullptr && failure->kind == Failure::Kind::lid_changed;
    return is_stale || !is_unicast(graph.node(port.node).lid(port.port));
  });
  std::ranges::stable_sort(ports, {}, first_lid);
  std::vector<PortRef> holders;
  for (size_t next = 0; next < ports.size();) {
    const size_t lid = first_lid(ports[next]);
    std::erase_if(holders, [&](PortRef port) { return lid_after(graph.node(port.node), port.port) <= lid; });
    for (; next < ports.size() && first_lid(ports[next]) == lid; ++next) holders.push_back(ports[next]);
    if (holders.size() > 1) findings.add(shared_lid(evidence, static_cast<Lid>(lid), holders));
  }
}

void check_missing_lids(const Evidence& evidence, Findings& findings) {
  const Graph& graph = evidence.graph;
  std::vector<PortRef> ports = graph.end_ports();
  std::erase_if(ports, [&](PortRef port) {
    const Cable* cable = evidence.cables.at(port);
    return !lacks_lid(graph, port) || (cable != nullptr && state_of(graph, *cable) != PortState::active);
  });
  const bool have_one_cause = ports.size() >= fewest_ports_of_one_cause;
  for (const PortRef port : ports) {
    Finding finding{.kind = Kind::missing_lid,
                    .places = {AtPort{evidence.end_at(port)}},
                    .problem = "no LID",
                    .advice =
                        "unless it has just come up, read the subnet manager's log: it may be stuck, lack the "
                        "M_Key, or have run out of LIDs",
                    .cause = have_one_cause ? std::optional<uint64_t>(0) : std::nullopt,
                    .weight = evidence.is_switch(port.node) ? graph.node(port.node).port_count() : size_t{1}};
    if (const Lid lid = graph.node(port.node).lid(port.port); lid != Lid{}) {
      finding.details.push_back(fmt::format("{} is in its place", raw(lid)));
    }
    if (graph.port(port).peer && !have_one_cause) {
      finding.problem = to_string(evidence.end_at(port)) + " has no LID";
      finding.places = {evidence.cable_at(port)};
    }
    findings.add(std::move(finding));
  }
}

// The adapters that the inactive cables together cut off, by the group of switches that each is left in.
class CutOffHosts {
 public:
  CutOffHosts(const Evidence& evidence, const Loss& loss) : components_(evidence.graph, loss) {
    for (const PortRef port : cut_off_by(evidence.graph, loss)) {
      if (is_host_adapter(evidence.graph.node(port.node))) {
        adapters_[components_.of(port)].push_back(evidence.node_at(port.node));
      }
    }
  }

  [[nodiscard]] std::vector<PlaceEnd> beyond(const Cable& trunk) const {
    const Components::Id a = components_.of(trunk.a()), b = components_.of(trunk.b());
    if (a == b) return {};
    const auto found = adapters_.contains(a) ? adapters_.find(a) : adapters_.find(b);
    return found != adapters_.end() ? found->second : std::vector<PlaceEnd>();
  }

 private:
  Components components_;
  std::map<Components::Id, std::vector<PlaceEnd>> adapters_;
};

Finding inactive_link_at(const Evidence& evidence, PortRef port, PortState state) {
  return at_cable(evidence, Kind::inactive_link, port,
                  fmt::format("up but in {}, not Active, so no data can pass", to_string(state)),
                  "if it has not just come up, read the subnet manager's log; " +
                      evidence.commands.retrain(evidence.leading_end(port)) + " trains it again");
}

void check_link_states(const Evidence& evidence, Findings& findings) {
  const Graph& graph = evidence.graph;
  const std::vector<const Cable*> inactive = inactive_cables(evidence);
  if (inactive.empty()) return;
  Loss loss;
  for (const Cable* cable : inactive) {
    for (const Link& plane : cable->planes) loss.links.push_back(plane.a);
  }
  const CutOffHosts cut_off(evidence, loss);
  // The links of a switch that has no LID wait for that.
  const auto is_unmanaged_switch = [&](PortRef end) { return evidence.is_switch(end.node) && lacks_lid(graph, end); };
  for (const Cable* cable : inactive) {
    if (is_unmanaged_switch(cable->a()) || is_unmanaged_switch(cable->b())) continue;
    Finding finding = inactive_link_at(evidence, cable->a(), state_of(graph, *cable));
    if (evidence.is_switch(cable->b().node)) add_cut_off(finding, "cuts off", cut_off.beyond(*cable));
    findings.add(std::move(finding));
  }
}

// On a locked fabric discovery does not cross a link in Init, so the graph has no cable there.
void check_uncrossed_links(const Evidence& evidence, Findings& findings) {
  for (const Failure& failure : evidence.snapshot.topology.failures) {
    if (failure.kind != Failure::Kind::no_key || !failure.behind || failure.node) continue;
    const Port& port = evidence.graph.port(*failure.behind);
    if (!has_state(port) || port.is_active()) continue;
    Finding finding = inactive_link_at(evidence, *failure.behind, port.info->get(PortInfo::state));
    finding.may_hide = MayHide::a_host;
    findings.add(std::move(finding));
  }
}

// One cause, where the file cannot show that there is no master.
bool report_if_no_port_has_lid(const Graph& graph, Findings& findings) {
  const std::vector<PortRef> ports = graph.end_ports();
  const auto has_lid = [&](PortRef port) { return is_unicast(graph.node(port.node).lid(port.port)); };
  const auto lacking =
      static_cast<size_t>(std::ranges::count_if(ports, [&](PortRef port) { return lacks_lid(graph, port); }));
  if (lacking == 0 || std::ranges::any_of(ports, has_lid)) return false;
  if (lacking != ports.size()) {
    // As in a file that was written by hand.
    findings.unchecked(Topic::lids,
                       fmt::format("the LID of {}: the file has only placeholders", count_of(lacking, "port")));
    return true;
  }
  findings.add({.kind = Kind::missing_lid,
                .subject = {AtFabric()},
                .problem = "no port has a LID",
                .advice = "see that a subnet manager is running"});
  return true;
}

void note_what_a_dump_lacks(const Evidence& evidence, Findings& findings) {
  const Graph& graph = evidence.graph;
  const auto stateless = static_cast<size_t>(std::ranges::count_if(evidence.cables.all(), [&](const Cable& cable) {
    return !has_state(graph.port(cable.a())) && !has_state(graph.port(cable.b()));
  }));
  if (stateless != 0) {
    findings.unchecked(Topic::states,
                       fmt::format("the state of {}: the file does not have it", count_of(stateless, "link")));
  }
  const auto unaddressed = static_cast<size_t>(std::ranges::count_if(
      graph.end_ports(), [&](PortRef port) { return !graph.node(port.node).is_addressed(port.port); }));
  if (unaddressed != 0) {
    findings.unchecked(Topic::lids,
                       fmt::format("the LID of {}: the file does not have it", count_of(unaddressed, "port")));
  }
  std::vector<PortRef> blind = ports_with_counters(graph);
  std::erase_if(blind, [&](PortRef port) { return graph.port(port).peer.has_value(); });
  if (blind.empty()) return;
  findings.unchecked(Topic::fabric, fmt::format("what is behind {}: the link is up, but the file has no far end",
                                                list_of(places_at(evidence, blind))));
}

}  // namespace

void check_subnet(const Evidence& evidence, Findings& findings) {
  if (evidence.snapshot.topology.is_dump()) note_what_a_dump_lacks(evidence, findings);
  check_shared_lids(evidence, findings);
  // With no master, that is the finding.
  if (is_without_master(evidence.snapshot)) return;
  if (!evidence.snapshot.managers && report_if_no_port_has_lid(evidence.graph, findings)) return;
  check_missing_lids(evidence, findings);
  check_link_states(evidence, findings);
  check_uncrossed_links(evidence, findings);
}

}  // namespace ibx::check
