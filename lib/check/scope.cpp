#include "check/scope.h"

#include <algorithm>
#include <set>

#include "base/text.h"
#include "check/baseline_match.h"

namespace ibx::check {
namespace {

bool is_one_of(Kind kind, std::initializer_list<Kind> kinds) { return std::ranges::find(kinds, kind) != kinds.end(); }

bool concerns_every_node(const Finding& finding) {
  using enum Kind;
  return finding.ends.empty() || is_one_of(finding.kind, {no_master_sm, several_master_sms, silent_sm, moved_master_sm,
                                                          new_sm, missing_sm, changed_sm_priority});
}

bool has_unknown_end(const Finding& finding) {
  return std::ranges::any_of(finding.ends, [](const LinkEnd& end) { return !end.name; });
}

}  // namespace

KnownNodes::KnownNodes(std::span<const Snapshot> fabrics, std::span<const Verdict> verdicts, const Criteria& criteria) {
  std::set<Guid> present;
  for (const Snapshot& fabric : fabrics) {
    index_.add(fabric.graph(), criteria.names);
    for (const Node& node : fabric.graph().nodes()) {
      nodes_.push_back({node.guid(), name_of(node, criteria.names), false});
      present.insert(node.guid());
    }
  }
  std::set<std::pair<std::optional<Guid>, std::string>> added;
  const auto add = [&](std::optional<Guid> guid, const std::string& name, bool is_absent) {
    if ((guid && present.contains(*guid)) || !added.emplace(guid, name).second) return;
    index_.add(guid.value_or(Guid{}), NodeType::adapter, name, criteria.names);
    nodes_.push_back({guid, name, is_absent});
  };
  for (const Verdict& verdict : verdicts) {
    for (const Finding& finding : verdict.findings) {
      for (const LinkEnd& end : finding.ends) {
        if (end.name) add(end.guid, *end.name, false);
      }
    }
  }
  if (!criteria.baseline) return;
  std::vector<bool> is_found(criteria.baseline->members.size());
  for (const Snapshot& fabric : fabrics) {
    const BaselineMatch match(*criteria.baseline, fabric.graph(), criteria.names);
    for (NodeIndex member = 0; member < is_found.size(); ++member)
      is_found[member] = is_found[member] || match.has(member);
  }
  for (NodeIndex member = 0; member < is_found.size(); ++member) {
    if (!is_found[member]) add(criteria.baseline->members[member].guid, criteria.baseline->members[member].name, true);
  }
}

size_t KnownNodes::limit(std::span<Verdict> verdicts, std::span<const NodeIndex> chosen) const {
  std::set<Guid> guids;
  std::set<std::string> names;
  bool some_are_absent = false;
  for (const NodeIndex place : chosen) {
    const Known& node = nodes_[place];
    if (node.guid) guids.insert(*node.guid);
    names.insert(node.name);
    some_are_absent |= node.is_absent;
  }
  const auto is_chosen = [&](const LinkEnd& end) {
    return end.guid ? guids.contains(*end.guid) : end.name && names.contains(*end.name);
  };
  size_t removed = 0;
  for (Verdict& verdict : verdicts) {
    size_t unknown = 0;
    removed += std::erase_if(verdict.findings, [&](const Finding& finding) {
      if (concerns_every_node(finding) || std::ranges::any_of(finding.ends, is_chosen)) return false;
      // A finding about a lost switch stands for all that lies behind it.
      const bool is_loss = is_one_of(finding.kind, {Kind::silent_node, Kind::missing_node, Kind::bad_answer});
      if (is_loss && some_are_absent && finding.reach > 1) return false;
      unknown += is_loss && has_unknown_end(finding) ? 1 : 0;
      return true;
    });
    std::erase_if(verdict.unchecked, [&](const Gap& gap) { return gap.node && !guids.contains(*gap.node); });
    if (unknown == 0) continue;
    verdict.unchecked.push_back({"fabric", fmt::format("whether {} whose name is not known {} among those chosen",
                                                       count_of(unknown, "silent node"), unknown == 1 ? "is" : "are")});
  }
  return removed;
}

size_t limit_to_baseline(Verdict& verdict, const Graph& graph, const Baseline& baseline, const NodeNameMap& names) {
  const BaselineMatch match(baseline, graph, names);
  std::set<Guid> nodes;
  std::set<std::pair<Guid, PortNumber>> ports;
  for (const Baseline::Cable& cable : match.cables()) {
    // Of a host's adapters, the one that has this cable; or, if it is not in place, any that might.
    std::vector<PortRef> ends = match.ports_of(cable.a);
    std::ranges::copy(match.ports_of(cable.b), std::back_inserter(ends));
    if (const auto found = match.find(cable)) ends = {*found, graph.port(*found).peer.value_or(*found)};
    for (const PortRef end : ends) {
      nodes.insert(graph.node(end.node).guid());
      ports.emplace(graph.node(end.node).guid(), end.port);
    }
  }
  const auto is_planned = [&](const LinkEnd& end) {
    const PortNumber port = end.port.value_or(0);
    return end.guid && (port == 0 ? nodes.contains(*end.guid) : ports.contains({*end.guid, port}));
  };
  std::erase_if(verdict.unchecked, [&](const Gap& gap) { return gap.node && !nodes.contains(*gap.node); });
  return std::erase_if(verdict.findings, [&](const Finding& finding) {
    using enum Kind;
    if (is_one_of(finding.kind, {missing_node, missing_link, moved_link, replaced_node})) return false;
    if (is_one_of(finding.kind, {new_node, new_link})) return true;
    return !concerns_every_node(finding) && std::ranges::none_of(finding.ends, is_planned);
  });
}

}  // namespace ibx::check
