// What discovery could not learn: nodes that are silent or talk nonsense, links that went, and GUIDs that repeat.
#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "check/inspection.h"
#include "formats/record_writer.h"

namespace ibx::check {
namespace {

using Failures = std::vector<const DiscoveryFailure*>;

std::string describe_failure(const Inspection& inspection, const DiscoveryFailure& failure) {
  return describe(failure, inspection.graph,
                  [&](const Node& node) { return name_of(node, inspection.criteria.names); });
}

Kind kind_for(const Failures& failures) {
  return failures.front()->kind == DiscoveryFailure::Kind::no_answer ? Kind::silent_node : Kind::bad_answer;
}

// A node that says nothing cannot say that it is the same one behind many ports. But switches of one tier are cabled
// alike, so the others show whether a port number leads to switches or to hosts.
class UsualNeighbours {
 public:
  explicit UsualNeighbours(const Inspection& inspection) : tiers_(inspection.tiers) {
    for (const Link& link : inspection.graph.links()) {
      for (const auto& [near, far] : {std::pair(link.a, link.b), std::pair(link.b, link.a)}) {
        lead_for_switches_[key_of(near)] += inspection.graph.node(far.node).is_switch() ? 1 : -1;
      }
    }
  }

  // Where no other switch gives an example, the same port must be silent on several.
  void add_silent(PortRef port) { ++silent_[key_of(port)]; }
  [[nodiscard]] bool faces_switch(PortRef port) const {
    const auto lead = lead_for_switches_.find(key_of(port));
    if (lead != lead_for_switches_.end()) return lead->second > 0;
    return tiers_[port.node] > 1 || silent_.at(key_of(port)) > 1;
  }

 private:
  using Key = std::pair<unsigned, PortNumber>;
  [[nodiscard]] Key key_of(PortRef port) const { return {tiers_[port.node], port.port}; }

  const std::vector<unsigned>& tiers_;
  std::map<Key, int> lead_for_switches_, silent_;
};

void add_hidden_nodes(const Inspection& inspection, Finding& finding) {
  std::vector<std::string> hidden;
  for (const PortRef port : finding.ports) {
    const auto behind = inspection.hidden_behind.find(port);
    if (behind != inspection.hidden_behind.end())
      hidden.insert(hidden.end(), behind->second.begin(), behind->second.end());
  }
  finding.reach = finding.ports.size() + hidden.size();
  if (hidden.empty()) return;
  const std::string count = count_of(hidden.size(), "node");
  finding.details.push_back(fmt::format("it hides {}: {}", count, some_of(std::move(hidden))));
}

// The failures are of NodeInfo, through ports that are taken to lead to one node.
void report_unreached(Inspection& inspection, const Failures& failures) {
  const DiscoveryFailure& first = *failures.front();
  const PortRef port = first.via.value_or(PortRef());
  const End far = inspection.far_end(port);
  const bool is_named = far.name.has_value();
  const std::string what = fmt::format(
      "{} (route {})",
      kind_for(failures) == Kind::silent_node ? "does not answer" : "gives no usable NodeInfo: " + first.reason,
      to_string(first.route));
  std::string advice = failures.size() == 1
                           ? "see whether that node has hung, lost its driver or has another M_Key; " +
                                 inspection.port_command(port, "reset") + " trains the link again"
                           : "see whether the switch has hung or has another M_Key; restart it if it has hung";
  if (!is_named && !inspection.criteria.baseline) advice += "; --baseline can name it";
  Finding& finding =
      inspection.report_link(kind_for(failures), port, "the link is up, but the far end " + what, advice);
  if (failures.size() > 1) {
    finding.subject = is_named ? to_string(far.node()) : "an unknown node (probably a switch, perhaps several)";
    finding.problem = fmt::format("it {}, though {} links to it are up", what, failures.size());
    std::vector<std::string> ports{to_string(finding.ends.front())};
    for (const DiscoveryFailure* failure : std::span(failures).subspan(1)) {
      const PortRef other = failure->via.value_or(port);
      finding.ports.push_back(other);
      finding.ends.insert(finding.ends.end(), {inspection.end_at(other), inspection.far_end(other)});
      ports.push_back(to_string(inspection.end_at(other)));
    }
    finding.details.push_back("behind " + some_of(std::move(ports)));
  }
  add_hidden_nodes(inspection, finding);
}

void report_all_unreached(Inspection& inspection, const Failures& failures) {
  if (failures.empty()) return;
  UsualNeighbours usual(inspection);
  for (const DiscoveryFailure* failure : failures) usual.add_silent(failure->via.value_or(PortRef()));
  std::map<std::tuple<DiscoveryFailure::Kind, std::optional<std::string>, std::optional<Guid>>, Failures> by_node;
  for (const DiscoveryFailure* failure : failures) {
    const PortRef port = failure->via.value_or(PortRef());
    const End far = inspection.far_end(port);
    if (far.name || usual.faces_switch(port)) {
      by_node[{failure->kind, far.name, far.guid}].push_back(failure);
    } else {
      report_unreached(inspection, {failure});
    }
  }
  for (const auto& [node, alike] : by_node) report_unreached(inspection, alike);
}

void report_half_answering(Inspection& inspection, NodeIndex index, const Failures& failures) {
  const DiscoveryFailure& first = *failures.front();
  std::vector<std::string> asked;
  for (const DiscoveryFailure* failure : failures) {
    asked.push_back(failure->port ? fmt::format("{} of port {}", failure->attribute, *failure->port)
                                  : std::string(failure->attribute));
  }
  const bool is_switch = inspection.graph.node(index).is_switch();
  const std::string problem =
      fmt::format("{} answers only in part (route {}): {} to {}", to_string(inspection.node_at(index)),
                  to_string(first.route), first.reason, some_of(std::move(asked)));
  const std::string advice = "run again, with a longer -t if it is only busy; if this stays, restart it";
  Finding& finding =
      first.via ? inspection.report_link(kind_for(failures), *first.via, problem, advice)
                : inspection.report(kind_for(failures), "the local node", {inspection.node_at(index)}, problem, advice);
  if (is_switch) finding.ports.clear();
  finding.reach = failures.size();
}

End far_end_of(const Inspection& inspection, const DiscoveryFailure& failure, std::vector<PortRef>& ports) {
  if (!failure.far_end) return inspection.far_end(failure.via.value_or(PortRef()));
  const auto& [guid, port, description] = *failure.far_end;
  if (const auto node = inspection.graph.find(guid)) {
    ports.push_back({*node, port});
    return inspection.end_at(ports.back());
  }
  const std::string name = inspection.criteria.names.name_of(guid, description.value_or(NodeDescription()).text());
  return {name.empty() ? std::nullopt : std::optional(name), guid, port};
}

// The failures are of links to one node, or of links whose far ends were never seen.
void report_changed_links(Inspection& inspection, const Failures& failures) {
  Finding& finding =
      inspection.report(Kind::flapping_link, "", {}, failures.front()->reason,
                        "unless a node was restarting or someone was cabling, reseat or replace the cable");
  std::vector<std::string> places;
  for (const DiscoveryFailure* failure : failures) {
    const PortRef near = failure->via.value_or(PortRef());
    finding.ports.push_back(near);
    finding.ends.push_back(inspection.end_at(near));
    places.push_back(to_string(finding.ends.back()));
    finding.ends.push_back(far_end_of(inspection, *failure, finding.ports));
  }
  // Before any finding from the counters of the same cable, which it explains.
  finding.reach = SIZE_MAX;
  if (failures.size() == 1) {
    finding.subject = link_text(finding.ends[0], finding.ends[1]);
  } else if (failures.front()->far_end) {
    finding.subject = to_string(finding.ends[1].node());
    finding.problem = fmt::format("{} of its links went down during discovery", failures.size());
    finding.advice = "see whether it restarted or lost power";
    finding.details.push_back("behind " + some_of(std::move(places)));
  } else {
    finding.subject = some_of(std::move(places));
    finding.problem = "their links went down during discovery; two of these ports may be the ends of one cable";
  }
}

void report_unreachable(Inspection& inspection, const Failures& failures) {
  if (failures.empty()) return;
  std::string message = describe_failure(inspection, *failures.front());
  if (failures.size() > 1) message += fmt::format("; and {} like it", count_of(failures.size() - 1, "more request"));
  inspection.verdict.unchecked.push_back({"fabric", std::move(message)});
}

constexpr std::string_view duplicate_guid_advice =
    "give one of them back its own GUID (a cloned firmware image or virtual machine is the usual cause), or unplug it";

void report_duplicate_node(Inspection& inspection, NodeIndex index, const Failures& failures) {
  const Node& node = inspection.graph.node(index);
  const PortRef entry{index, node.info.get(NodeInfo::local_port)};
  const PortRef seen_by = inspection.graph.port(entry).peer.value_or(entry);
  std::vector<End> ends{inspection.end_at(seen_by), inspection.far_end(seen_by)};
  std::vector<std::string> places;
  std::vector<PortRef> ports;
  for (const DiscoveryFailure* failure : failures) {
    ports.push_back(failure->via.value_or(seen_by));
    ends.insert(ends.end(), {inspection.end_at(ports.back()), inspection.far_end(ports.back())});
    places.push_back(to_string(inspection.end_at(ports.back())));
  }
  const std::string problem =
      fmt::format("{} behind {} has it, and so has the node behind {}", to_string(inspection.node_at(index)),
                  to_string(ends.front()), some_of(std::move(places)));
  Finding& finding = inspection.report(Kind::duplicate_guid, "GUID " + to_string(node.guid()), std::move(ends), problem,
                                       std::string(duplicate_guid_advice));
  finding.details.push_back(
      fmt::format("of the second (route {}): {}", to_string(failures.front()->route), failures.front()->reason));
  finding.ports = std::move(ports);
  add_hidden_nodes(inspection, finding);
}

// Discovery tells nodes apart by node GUID, so it does not notice these.
void check_port_guids(Inspection& inspection) {
  std::unordered_map<Guid, PortRef> holders;
  for (const PortRef port : inspection.graph.end_ports()) {
    const Guid guid = inspection.graph.port(port).guid;
    const auto [first, is_new] = holders.try_emplace(guid, port);
    if (is_new || guid == Guid{}) continue;
    const End a = inspection.end_at(first->second);
    const End b = inspection.end_at(port);
    inspection.report(Kind::duplicate_guid, "port GUID " + to_string(guid), {a, b},
                      fmt::format("both {} and {} have it", to_string(a), to_string(b)),
                      std::string(duplicate_guid_advice));
  }
}

}  // namespace

void check_answers(Inspection& inspection) {
  using Why = DiscoveryFailure::Kind;
  Failures unreached, unreachable;
  std::map<std::optional<Guid>, Failures> changed_links;
  std::map<NodeIndex, Failures> duplicates, half_answering;
  for (const DiscoveryFailure& failure : inspection.survey.now.discovery.failures) {
    if (failure.kind == Why::hop_limit || failure.kind == Why::too_large || (!failure.node && !failure.via)) {
      inspection.verdict.unchecked.push_back({"fabric", describe_failure(inspection, failure)});
    } else if (failure.kind == Why::link_changed) {
      changed_links[failure.far_end ? std::optional(failure.far_end->guid) : std::nullopt].push_back(&failure);
    } else if (failure.kind == Why::unreachable) {
      unreachable.push_back(&failure);
    } else if (failure.node) {
      (failure.kind == Why::duplicate_guid ? duplicates : half_answering)[*failure.node].push_back(&failure);
    } else {
      unreached.push_back(&failure);
    }
  }
  for (const auto& [far_node, failures] : changed_links) report_changed_links(inspection, failures);
  report_unreachable(inspection, unreachable);
  report_all_unreached(inspection, unreached);
  for (const auto& [index, failures] : half_answering) report_half_answering(inspection, index, failures);
  for (const auto& [index, failures] : duplicates) report_duplicate_node(inspection, index, failures);
  check_port_guids(inspection);
}

}  // namespace ibx::check
