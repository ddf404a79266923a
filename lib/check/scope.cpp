#include "check/scope.h"

#include <algorithm>

#include "base/text.h"
#include "check/evidence/evidence.h"
#include "check/folding.h"
#include "model/naming/host_list.h"

namespace ibx::check {
namespace {

// Every node that has a name: in a fabric, in a baseline, or only in a finding.
class KnownNodes {
 public:
  explicit KnownNodes(std::span<const Examination> examinations) {
    for (size_t fabric = 0; fabric < examinations.size(); ++fabric) {
      if (examinations[fabric].evidence) add_fabric(fabric, examinations[fabric]);
    }
  }

  [[nodiscard]] const NameIndex& index() const { return index_; }

  void add_to(Scope& scope, size_t fabric, std::span<const NodeIndex> chosen) const {
    for (const NodeIndex place : chosen) {
      const Known& known = known_[place];
      if (known.fabric != fabric) continue;
      for (const NodeIndex node : known.nodes) scope.add_node(node);
      if (known.written) scope.add_absent(*known.written);
    }
  }

 private:
  struct Known {
    size_t fabric;
    std::vector<NodeIndex> nodes;
    std::optional<LinkEnd> written;  // if the name is not the fabric's own
  };

  void add_fabric(size_t fabric, const Examination& examination) {
    const Evidence& evidence = *examination.evidence;
    index_.add(evidence.graph, evidence.names);
    for (NodeIndex node = 0; node < evidence.graph.size(); ++node) known_.push_back({fabric, {node}});
    std::set<std::pair<std::optional<Guid>, std::optional<std::string>>> added;
    const auto add = [&](const PlaceEnd& end, std::vector<NodeIndex> nodes) {
      if (end.index || end.is_unknown() || !added.emplace(end.guid, end.name).second) return;
      index_.add(end.guid.value_or(Guid{}), end.type(), end.name, {});
      known_.push_back({fabric, std::move(nodes), end});
    };
    for (const CablingDifferences& baseline : evidence.expected.comparisons()) {
      for (const auto& [end, nodes] : baseline.members) add(end, nodes);
    }
    for (const Finding& finding : examination.findings.found) {
      for (const PlaceEnd* end : ends_of(finding.subject)) add(*end, {});
      for (const PlaceEnd* end : finding.ends()) add(*end, {});
      for (const PlaceEnd& end : finding.cuts_off) add(end, {});
    }
  }

  NameIndex index_;
  std::vector<Known> known_;
};

// As NameIndex::select, but each name that fits nothing is added to `unknown`.
Result<std::vector<NodeIndex>> select_or_note(const NameIndex& index, std::span<const std::string> lists,
                                              std::vector<std::string>& unknown) {
  for (const std::string& list : lists) {
    if (!index.all(list).empty()) continue;
    for (const std::string_view item : split_host_list(list)) {
      for (const std::string& name : IBX_TRY(expand_ranges(item))) {
        if (index.select_present({&name, 1}).empty()) unknown.push_back(name);
      }
    }
  }
  return index.select_present(lists);
}

}  // namespace

void Scope::add_node(NodeIndex node) {
  for (const NodeIndex chip : layout_.cables.chips_of(node)) {
    chosen_.insert(chip);
    for (const Port& port : layout_.graph.node(chip).ports) {
      if (port.peer) add_cable(*port.peer);
    }
  }
}

void Scope::add_cable(PortRef port) {
  for (const PortRef end : {port, layout_.graph.port(port).peer.value_or(port)}) {
    ports_.insert(layout_.first_plane(end));
    std::ranges::copy(layout_.cables.chips_of(end.node), inserter(touched_, touched_.end()));
  }
}

void Scope::add_absent(const LinkEnd& node) {
  if (node.guid) {
    absent_guids_.insert(*node.guid);
  } else if (node.name) {
    absent_names_.insert(*node.name);
  }
}

bool Scope::covers(const PlaceEnd& end) const {
  if (!end.index) return end.guid ? absent_guids_.contains(*end.guid) : end.name && absent_names_.contains(*end.name);
  if (chosen_.contains(*end.index)) return true;
  const auto port = end.ref();
  return port ? ports_.contains(layout_.first_plane(*port)) : touched_.contains(*end.index);
}

bool Scope::covers(std::span<const Place> places) const {
  return std::ranges::any_of(places, [this](const Place& place) {
    const auto ends = ends_of({&place, 1});
    const auto is_covered = [this](const PlaceEnd* end) { return covers(*end); };
    const auto is_chosen = [this](const PlaceEnd* end) { return end->index && chosen_.contains(*end->index); };
    // A trunk is no concern of the hosts at one of its ends, as long as their leaf has others.
    const bool is_trunk = ends.size() == 2 && ends[0]->index && ends[1]->index && !ends[0]->port;
    if (is_trunk) return std::ranges::any_of(ends, is_chosen) || std::ranges::all_of(ends, is_covered);
    return std::ranges::any_of(ends, is_covered);
  });
}

bool Scope::covers(const Finding& finding) const {
  if (facts_of(finding.kind).concerns == Concerns::every_node || finding.places.empty()) return true;
  return covers(finding.subject) || covers(finding.places) ||
         std::ranges::any_of(finding.cuts_off, [this](const PlaceEnd& end) { return covers(end); }) ||
         std::ranges::any_of(finding.held_back, [this](const PlaceEnd& end) { return covers(end); }) ||
         (has_unknown_ && finding.may_hide != MayHide::nothing);
}

// Neither a baseline nor its peers say how many adapters some chosen host should have.
bool Scope::may_have_further_adapters(const Examination& examination) const {
  const Evidence& evidence = *examination.evidence;
  const auto lost_leaves =
      static_cast<size_t>(std::ranges::count(examination.findings.found, MayHide::a_leaf, &Finding::may_hide));
  return std::ranges::any_of(chosen_, [&](NodeIndex node) {
    const Host* host = evidence.hosts.of(node);
    if (host == nullptr || evidence.expected.lists(node)) return false;
    const auto equals = evidence.host_peers.leaves_of_equals.find(host);
    return equals == evidence.host_peers.leaves_of_equals.end() || equals->second <= std::max<size_t>(lost_leaves, 1);
  });
}

size_t Scope::limit(Examination& examination) const {
  const bool may_lack = may_have_further_adapters(examination);
  std::vector<Finding> left_out;
  size_t unnamed = 0;
  for (Finding& finding : std::exchange(examination.findings.found, {})) {
    if (covers(finding) || (may_lack && finding.may_hide == MayHide::a_leaf)) {
      examination.findings.add(std::move(finding));
      continue;
    }
    const bool is_silent = finding.kind == Kind::silent_node || finding.kind == Kind::bad_answer;
    if (may_lack && is_silent && finding.may_hide != MayHide::nothing) ++unnamed;
    // That the plan of one rack lacks the rest of the fabric is not worth a mention.
    if (finding.kind != Kind::new_node && finding.kind != Kind::new_link) left_out.push_back(std::move(finding));
  }
  std::erase_if(examination.findings.gaps,
                [this](const Gap& gap) { return !gap.places.empty() && !covers(gap.places); });
  if (unnamed != 0) {
    examination.findings.unchecked(
        Topic::fabric, fmt::format("whether a chosen host has an adapter behind {}", count_of(unnamed, "silent node")));
  }
  return fold(std::move(left_out), &layout_).size();
}

bool may_hide_names(const Examination& examination) {
  const auto may_hide = [](const Finding& finding) { return finding.may_hide != MayHide::nothing; };
  const auto is_anywhere = [](const Gap& gap) { return gap.topic == Topic::fabric; };
  return std::ranges::any_of(examination.findings.found, may_hide) ||
         std::ranges::any_of(examination.findings.gaps, is_anywhere);
}

Result<size_t> limit_to_names(std::span<Examination> examinations, std::span<const std::string> lists) {
  const KnownNodes known(examinations);
  std::vector<std::string> unknown;
  const std::vector<NodeIndex> chosen =
      IBX_TRY(std::ranges::any_of(examinations, may_hide_names) ? select_or_note(known.index(), lists, unknown)
                                                                : known.index().select(lists, &unknown));
  size_t left_out = 0;
  for (size_t fabric = 0; fabric < examinations.size(); ++fabric) {
    if (!examinations[fabric].evidence) continue;
    Scope scope(*examinations[fabric].evidence);
    known.add_to(scope, fabric, chosen);
    if (!unknown.empty()) scope.add_unknown();
    left_out += scope.limit(examinations[fabric]);
  }
  if (!unknown.empty() && !examinations.empty()) {
    examinations.front().findings.unchecked(Topic::hosts,
                                            to_host_list(std::move(unknown)) + ": no node has such a name");
  }
  return left_out;
}

size_t limit_to_baselines(Examination& examination) {
  if (!examination.evidence) return 0;
  Scope scope(*examination.evidence);
  for (const CablingDifferences& baseline : examination.evidence->expected.comparisons()) {
    if (baseline.is_accepted) continue;
    for (const PortRef port : baseline.ports) scope.add_cable(port);
    for (const auto& [end, nodes] : baseline.members) scope.add_absent(end);
  }
  return scope.limit(examination);
}

}  // namespace ibx::check
