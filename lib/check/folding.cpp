#include "check/folding.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/share.h"
#include "base/text.h"
#include "check/thresholds.h"

namespace ibx::check {
namespace {

// Fewer links of a switch or fabric than this can each be at fault for its own reason.
constexpr size_t fewest_links_of_one_cause = 3;
// A leaf's hosts alone are often two thirds of its cables, and their faults need not be the leaf's.
constexpr Share share_that_accuses_a_switch{3, 4};
constexpr size_t most_parts_shown = 8;

template <typename T>
void append(std::vector<T>& to, const std::vector<T>& more) {
  to.insert(to.end(), more.begin(), more.end());
}

std::vector<PortRef> ports_of(const Finding& finding) {
  std::vector<PortRef> ports;
  for (const PlaceEnd* end : finding.ends()) {
    if (const auto port = end->ref()) ports.push_back(*port);
  }
  return ports;
}

// Two baselines can show the same change.
void drop_repeats(std::vector<Finding>& findings) {
  using EndKey = std::tuple<std::optional<Guid>, std::optional<std::string>, std::optional<PortNumber>>;
  std::set<std::pair<Kind, std::vector<EndKey>>> seen;
  std::erase_if(findings, [&](const Finding& finding) {
    if (facts_of(finding.kind).needs != Needs::baseline) return false;
    std::vector<EndKey> key;
    for (const PlaceEnd* end : ends_of(finding.about())) key.emplace_back(end->guid, end->name, end->port);
    return !key.empty() && !seen.emplace(finding.kind, std::move(key)).second;
  });
}

void take_under(Finding& worse, const Finding& milder) {
  const bool is_same_cable = ports_of(milder) == ports_of(worse);
  worse.details.push_back("also " + (is_same_cable ? milder.problem : milder.message()));
  append(worse.details, milder.details);
  append(worse.counters, milder.counters);
  append(worse.cuts_off, milder.cuts_off);
  if (std::ranges::count(worse.also, milder.kind) == 0) worse.also.push_back(milder.kind);
  if (!worse.rate) std::tie(worse.rate, worse.expected_rate) = std::tie(milder.rate, milder.expected_rate);
}

// A bad cable shows in several ways, and is one thing to mend. The findings are in order of kind.
void fold_by_cable(std::vector<Finding>& findings) {
  std::map<PortRef, size_t> owners;
  for (Finding& finding : std::exchange(findings, {})) {
    const std::vector<PortRef> ports = ports_of(finding);
    const bool may_fold = facts_of(finding.kind).folds.with_cable;
    const auto is_owned = [&](PortRef port) { return owners.contains(port); };
    // One that has a subject of its own is about more than these cables.
    if (may_fold && finding.subject.empty() && !ports.empty() && std::ranges::all_of(ports, is_owned)) {
      take_under(findings[owners[ports.front()]], finding);
      continue;
    }
    if (may_fold) {
      for (const PortRef port : ports) owners.try_emplace(port, findings.size());
    }
    findings.push_back(std::move(finding));
  }
}

// Falls and physical errors are all signs of a bad link. Any other counter has a cause of its own.
std::optional<Counter> counter_with_own_cause(const Finding& finding) {
  if (finding.counters.empty() || facts_of(finding.kind).folds.by_host) return std::nullopt;
  const Counter counter = finding.counters.front().counter;
  if (counter == Counter::link_downed || physical_error_counters.contains(counter)) return std::nullopt;
  return counter;
}

// Gathers findings of one kind. Each goes into at most one group.
class Groups {
 public:
  explicit Groups(std::vector<Finding> findings) : findings_(std::move(findings)), is_taken_(findings_.size()) {}

  void by_most_of_fabric(const Layout& layout) {
    const size_t cables = layout.cables.external_count();
    for (const auto& [key, parts] : gather([](const Finding& one) { return keys_if(folds(one).by_most, 0); })) {
      if (parts.size() < fewest_links_of_one_cause || !is_most(parts.size(), cables)) continue;
      make_one(parts, {AtFabric()}, share_text(parts.size(), cables, "the"));
    }
  }

  void by_most_of_switch(const Layout& layout) {
    const auto switches_of = [&](const Finding& one) {
      std::set<NodeIndex> switches;
      for (const PlaceEnd* end : one.ends()) {
        if (folds(one).by_most && end->index && layout.graph.node(*end->index).is_switch()) {
          switches.insert(layout.cables.first_chip(*end->index));
        }
      }
      return std::vector(switches.begin(), switches.end());
    };
    for (auto& [key, parts] : gather(switches_of)) {
      std::erase_if(parts, [this](size_t part) { return is_taken_[part]; });
      if (parts.size() < fewest_links_of_one_cause) continue;
      const NodeIndex node = key.second;
      const size_t all = parts.size() + other_cables_at(layout, node, parts);
      if (Share{parts.size(), all} <= share_that_accuses_a_switch) continue;
      make_one(parts, {AtNode{layout.node_at(node)}}, share_text(parts.size(), all, "its"));
    }
  }

  void by_host(const Layout* layout) {
    const auto hosts_of = [](const Finding& one) {
      const std::vector<std::string> hosts = one.hosts();
      // A fault that cuts off more is a switch's.
      const bool is_of_hosts = !hosts.empty() && hosts.size() <= 2 && one.cuts_off.size() <= 1;
      return keys_if(is_of_hosts && (folds(one).by_host || folds(one).by_most), hosts);
    };
    for (const auto& [key, parts] : gather(hosts_of)) {
      const Finding& first = findings_[parts.front()];
      if (parts.size() < 2 || !(folds(first).by_host || is_most(parts.size(), adapters_of_host(layout, first))))
        continue;
      std::vector<Place> hosts;
      for (const std::string& name : key.second) hosts.emplace_back(AtHost{name});
      make_one(parts, hosts, fmt::format("{} of {} links", parts.size(), hosts.size() == 1 ? "its" : "their"));
    }
  }

  void by_cause() {
    const auto cause_of = [](const Finding& one) { return keys_if(one.cause.has_value(), one.cause.value_or(0)); };
    for (const auto& [key, parts] : gather(cause_of)) {
      if (parts.size() > 1) make_one(parts, {}, count_of(parts.size(), "link"));
    }
  }

  std::vector<Finding> take() {
    for (size_t at = 0; at < findings_.size(); ++at) {
      if (!is_taken_[at]) folded_.push_back(std::move(findings_[at]));
    }
    return std::move(folded_);
  }

 private:
  using FindingIndices = std::vector<size_t>;
  // Findings can have one cause only if they agree in all this.
  using Symptoms = std::tuple<Kind, std::vector<Kind>, uint8_t, Speed, std::optional<Counter>>;

  static const Folds& folds(const Finding& finding) { return facts_of(finding.kind).folds; }

  template <typename Key>
  static std::vector<Key> keys_if(bool is_wanted, Key key) {
    return is_wanted ? std::vector<Key>{std::move(key)} : std::vector<Key>();
  }

  // The findings that are not taken, under each of their keys.
  template <typename KeysOf, typename Key = typename std::invoke_result_t<KeysOf, const Finding&>::value_type>
  [[nodiscard]] std::map<std::pair<Symptoms, Key>, FindingIndices> gather(KeysOf keys_of) const {
    std::map<std::pair<Symptoms, Key>, FindingIndices> groups;
    for (size_t at = 0; at < findings_.size(); ++at) {
      if (is_taken_[at]) continue;
      const Finding& one = findings_[at];
      // What is absent has one cause, whatever else its cables had.
      const bool is_graded = folds(one).by_most && !folds(one).by_host;
      const LinkRate rate = is_graded ? one.rate.value_or(LinkRate()) : LinkRate();
      const Symptoms symptoms{one.kind, is_graded ? one.also : std::vector<Kind>(), rate.lanes, rate.speed,
                              counter_with_own_cause(one)};
      for (Key& key : keys_of(one)) groups[{symptoms, std::move(key)}].push_back(at);
    }
    return groups;
  }

  static std::string share_text(size_t some, size_t all, std::string_view whose) {
    return some >= all ? fmt::format("all {} of {} links", some, whose)
                       : fmt::format("{} of {} {} links", some, whose, all);
  }

  [[nodiscard]] size_t other_cables_at(const Layout& layout, NodeIndex node, const FindingIndices& parts) const {
    std::set<const Cable*> others;
    for (unsigned port = 1; port <= layout.graph.node(node).port_count(); ++port) {
      const Cable* cable = layout.cables.at({node, static_cast<PortNumber>(port)});
      if (cable != nullptr && !cable->is_internal) others.insert(cable);
    }
    for (const size_t part : parts) {
      for (const PortRef port : ports_of(findings_[part])) {
        if (port.port <= layout.graph.node(port.node).port_count()) others.erase(layout.cables.at(port));
      }
    }
    return others.size();
  }

  static size_t adapters_of_host(const Layout* layout, const Finding& finding) {
    for (const PlaceEnd* end : finding.ends()) {
      const Host* host = layout != nullptr && end->index ? layout->hosts.of(*end->index) : nullptr;
      if (host != nullptr) return host->adapters.size();
    }
    return SIZE_MAX;
  }

  // With no `subject`, it is about all that its parts are about.
  void make_one(const FindingIndices& parts, std::vector<Place> subject, const std::string& links) {
    const Finding& first = findings_[parts.front()];
    const KindFacts& kind = facts_of(first.kind);
    const bool has_own_subject = !subject.empty();
    const bool repeats_problem = kind.of_several.find("{1}") != std::string_view::npos;
    Finding all{.kind = first.kind,
                .subject = std::move(subject),
                .problem = fmt::format(fmt::runtime(kind.of_several), links, first.problem),
                .advice = kind.advice_for_several.empty() ? first.advice : std::string(kind.advice_for_several),
                .rate = first.rate,
                .expected_rate = first.expected_rate,
                .weight = 0};
    std::vector<std::string> lines;
    const auto add_line = [&lines](const std::string& line) {
      if (lines.size() <= most_parts_shown && std::ranges::count(lines, line) == 0) lines.push_back(line);
    };
    for (const size_t part : parts) {
      const Finding& one = findings_[part];
      is_taken_[part] = true;
      if (!has_own_subject) all.subject.insert(all.subject.end(), one.about().begin(), one.about().end());
      append(all.places, one.places);
      append(all.cuts_off, one.cuts_off);
      append(all.counters, one.counters);
      for (const Kind milder : one.also) {
        if (std::ranges::count(all.also, milder) == 0) all.also.push_back(milder);
      }
      all.may_hide = std::max(all.may_hide, one.may_hide);
      all.weight += one.weight;
      if (!repeats_problem) add_line(one.message());
      std::ranges::for_each(one.details, add_line);
    }
    if (repeats_problem && has_own_subject) all.details.push_back(list_of(all.places));
    const bool has_more = lines.size() > most_parts_shown;
    if (has_more) lines.resize(most_parts_shown);
    append(all.details, lines);
    if (has_more) all.details.emplace_back("and more, which --json lists");
    folded_.push_back(std::move(all));
  }

  std::vector<Finding> findings_, folded_;
  std::vector<bool> is_taken_;
};

}  // namespace

std::vector<Finding> fold(std::vector<Finding> findings, const Layout* layout) {
  std::ranges::stable_sort(findings, {}, &Finding::kind);
  drop_repeats(findings);
  fold_by_cable(findings);
  Groups groups(std::move(findings));
  if (layout != nullptr) {
    groups.by_most_of_fabric(*layout);
    groups.by_most_of_switch(*layout);
  }
  groups.by_host(layout);
  groups.by_cause();
  return groups.take();
}

}  // namespace ibx::check
