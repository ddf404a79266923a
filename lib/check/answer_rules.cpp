// What discovery could not learn: nodes that are silent or talk nonsense, links that went, and GUIDs that repeat.
#include <algorithm>
#include <unordered_map>

#include "base/text.h"
#include "check/fabric_check.h"
#include "report/failures.h"

namespace ibx::check {
namespace {

using Failures = std::vector<const Failure*>;

std::string describe_failure(const FabricCheck& check, const Failure& failure) {
  return describe(failure, check.link_ends);
}

Kind kind_for(const Failures& failures) {
  return failures.front()->kind == Failure::Kind::no_answer ? Kind::silent_node : Kind::bad_answer;
}

// A node that says nothing cannot say that it is the same one behind many ports. But switches of one tier are cabled
// alike, so the others show whether a port number leads to switches or to hosts.
class UsualNeighbours {
 public:
  explicit UsualNeighbours(const FabricCheck& check) : tiers_(check.tiers) {
    for (const Link& link : check.graph.links()) {
      for (const auto& [near, far] : {std::pair(link.a, link.b), std::pair(link.b, link.a)}) {
        lead_for_switches_[key_of(near)] += check.graph.node(far.node).is_switch() ? 1 : -1;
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

void add_hidden_nodes(const FabricCheck& check, Finding& finding) {
  std::vector<std::string> hidden;
  for (const PortRef port : finding.ports) {
    const auto behind = check.hidden_behind.find(port);
    if (behind != check.hidden_behind.end()) hidden.insert(hidden.end(), behind->second.begin(), behind->second.end());
  }
  finding.reach = finding.ports.size() + hidden.size();
  if (hidden.empty()) return;
  const std::string count = count_of(hidden.size(), "node");
  finding.details.push_back(fmt::format("it hides {}: {}", count, some_of(std::move(hidden))));
}

// The baseline's word counts before the subnet manager's.
LinkEnd silent_end(const FabricCheck& check, const Failure& failure) {
  const LinkEnd expected = check.far_end(failure.behind.value_or(PortRef()));
  return expected.name || !failure.far_end ? expected : end_of(*failure.far_end, check.criteria.names);
}

// The failures are of NodeInfo, through ports that are taken to lead to one node.
void report_unreached(FabricCheck& check, const Failures& failures) {
  const Failure& first = *failures.front();
  const PortRef port = first.behind.value_or(PortRef());
  const LinkEnd far = silent_end(check, first);
  const bool is_named = far.name.has_value();
  const std::string what = fmt::format(
      "{} (route {})",
      kind_for(failures) == Kind::silent_node ? "does not answer" : "gives no usable NodeInfo: " + first.reason,
      to_string(first.route.value_or(Route())));
  std::string advice = failures.size() == 1
                           ? "see whether that node has hung, lost its driver or has another M_Key; " +
                                 check.commands.retrain(port) + " trains the link again"
                           : "see whether the switch has hung or has another M_Key; restart it if it has hung";
  if (!is_named && !check.criteria.baseline) advice += "; --baseline can name it";
  Finding& finding = check.report_link(kind_for(failures), port, "the link is up, but the far end " + what, advice);
  finding.ends.back() = far;
  finding.subject = link_text(finding.ends.front(), far);
  if (failures.size() > 1) {
    finding.subject = is_named ? to_string(far.node()) : "an unknown node (probably a switch, perhaps several)";
    finding.problem = fmt::format("it {}, though {} links to it are up", what, failures.size());
    std::vector<std::string> ports{to_string(finding.ends.front())};
    for (const Failure* failure : std::span(failures).subspan(1)) {
      const PortRef other = failure->behind.value_or(port);
      finding.ports.push_back(other);
      finding.ends.insert(finding.ends.end(), {check.end_at(other), silent_end(check, *failure)});
      ports.push_back(to_string(check.end_at(other)));
    }
    finding.details.push_back("behind " + some_of(std::move(ports)));
  }
  if (is_named && !check.far_end(port).name) {
    finding.details.emplace_back("the name is the subnet manager's, from when it last saw that node");
  }
  add_hidden_nodes(check, finding);
}

void report_all_unreached(FabricCheck& check, const Failures& failures) {
  if (failures.empty()) return;
  UsualNeighbours usual(check);
  for (const Failure* failure : failures) usual.add_silent(failure->behind.value_or(PortRef()));
  std::map<std::tuple<Failure::Kind, std::optional<std::string>, std::optional<Guid>>, Failures> by_node;
  for (const Failure* failure : failures) {
    const PortRef port = failure->behind.value_or(PortRef());
    const LinkEnd far = silent_end(check, *failure);
    if (far.name || usual.faces_switch(port)) {
      by_node[{failure->kind, far.name, far.guid}].push_back(failure);
    } else {
      report_unreached(check, {failure});
    }
  }
  for (const auto& [node, alike] : by_node) report_unreached(check, alike);
}

void report_half_answering(FabricCheck& check, NodeIndex index, const Failures& failures) {
  const Failure& first = *failures.front();
  std::vector<std::string> asked;
  for (const Failure* failure : failures) {
    asked.push_back(failure->port ? fmt::format("{} of port {}", failure->attribute, *failure->port)
                                  : std::string(failure->attribute));
  }
  const bool is_switch = check.graph.node(index).is_switch();
  const std::string problem =
      fmt::format("{} answers only in part (route {}): {} to {}", to_string(check.node_at(index)),
                  to_string(first.route.value_or(Route())), first.reason, some_of(std::move(asked)));
  const std::string advice = "run again, with a longer -t if it is only busy; if this stays, restart it";
  Finding& finding = first.behind
                         ? check.report_link(kind_for(failures), *first.behind, problem, advice)
                         : check.report(kind_for(failures), "the local node", {check.node_at(index)}, problem, advice);
  if (is_switch) finding.ports.clear();
  finding.reach = failures.size();
}

LinkEnd far_end_of(const FabricCheck& check, const Failure& failure, std::vector<PortRef>& ports) {
  if (!failure.far_end) return check.far_end(failure.behind.value_or(PortRef()));
  const auto node = check.graph.find(failure.far_end->guid);
  if (!node) return end_of(*failure.far_end, check.criteria.names);
  ports.push_back({*node, failure.far_end->port});
  return check.end_at(ports.back());
}

// The failures are of links to one node, or of links whose far ends were never seen.
void report_changed_links(FabricCheck& check, const Failures& failures) {
  Finding& finding = check.report(Kind::flapping_link, "", {}, failures.front()->reason,
                                  "unless a node was restarting or someone was cabling, reseat or replace the cable");
  std::vector<std::string> places;
  for (const Failure* failure : failures) {
    const PortRef near = failure->behind.value_or(PortRef());
    finding.ports.push_back(near);
    finding.ends.push_back(check.end_at(near));
    places.push_back(to_string(finding.ends.back()));
    finding.ends.push_back(far_end_of(check, *failure, finding.ports));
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

void report_unreachable(FabricCheck& check, const Failures& failures) {
  if (failures.empty()) return;
  std::string message = describe_failure(check, *failures.front());
  if (failures.size() > 1) message += fmt::format("; and {} like it", count_of(failures.size() - 1, "more request"));
  check.verdict.unchecked.push_back({"fabric", std::move(message)});
}

constexpr std::string_view duplicate_guid_advice =
    "give one of them back its own GUID (a cloned firmware image or virtual machine is the usual cause), or unplug it";

void report_duplicate_node(FabricCheck& check, NodeIndex index, const Failures& failures) {
  const Node& node = check.graph.node(index);
  const PortRef entry{index, node.info.get(NodeInfo::local_port)};
  const PortRef seen_by = check.graph.port(entry).peer.value_or(entry);
  std::vector<LinkEnd> ends{check.end_at(seen_by), check.far_end(seen_by)};
  std::vector<std::string> places;
  std::vector<PortRef> ports;
  for (const Failure* failure : failures) {
    ports.push_back(failure->behind.value_or(seen_by));
    ends.insert(ends.end(), {check.end_at(ports.back()), check.far_end(ports.back())});
    places.push_back(to_string(check.end_at(ports.back())));
  }
  const std::string problem =
      fmt::format("{} behind {} has it, and so has the node behind {}", to_string(check.node_at(index)),
                  to_string(ends.front()), some_of(std::move(places)));
  Finding& finding = check.report(Kind::duplicate_guid, "GUID " + to_string(node.guid()), std::move(ends), problem,
                                  std::string(duplicate_guid_advice));
  finding.details.push_back(fmt::format(
      "of the second (route {}): {}", to_string(failures.front()->route.value_or(Route())), failures.front()->reason));
  finding.ports = std::move(ports);
  add_hidden_nodes(check, finding);
}

// Discovery tells nodes apart by node GUID, so it does not notice these.
void check_port_guids(FabricCheck& check) {
  std::unordered_map<Guid, PortRef> holders;
  for (const PortRef port : check.graph.end_ports()) {
    const Guid guid = check.graph.port(port).guid;
    const auto [first, is_new] = holders.try_emplace(guid, port);
    if (is_new || guid == Guid{}) continue;
    const LinkEnd a = check.end_at(first->second);
    const LinkEnd b = check.end_at(port);
    check.report(Kind::duplicate_guid, "port GUID " + to_string(guid), {a, b},
                 fmt::format("both {} and {} have it", to_string(a), to_string(b)), std::string(duplicate_guid_advice));
  }
}

}  // namespace

void check_answers(FabricCheck& check) {
  using Why = Failure::Kind;
  Failures unreached, unreachable;
  std::map<std::optional<Guid>, Failures> changed_links;
  std::map<NodeIndex, Failures> duplicates, half_answering;
  for (const Failure& failure : check.snapshot.topology.failures) {
    if (failure.kind == Why::not_run) {
      check.verdict.unchecked.push_back({"fabric", "the whole fabric: " + failure.reason});
    } else if (failure.kind == Why::hop_limit || failure.kind == Why::too_large || (!failure.node && !failure.behind)) {
      check.verdict.unchecked.push_back({"fabric", describe_failure(check, failure)});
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
  for (const auto& [far_node, failures] : changed_links) report_changed_links(check, failures);
  report_unreachable(check, unreachable);
  report_all_unreached(check, unreached);
  for (const auto& [index, failures] : half_answering) report_half_answering(check, index, failures);
  for (const auto& [index, failures] : duplicates) report_duplicate_node(check, index, failures);
  check_port_guids(check);
}

}  // namespace ibx::check
