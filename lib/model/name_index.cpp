#include "model/name_index.h"

#include <fnmatch.h>

#include <algorithm>
#include <map>

#include "base/edit_distance.h"
#include "base/text.h"
#include "model/baseline.h"
#include "model/chassis.h"
#include "model/host_list.h"
#include "model/host_name.h"
#include "model/tiers.h"

namespace ibx {
namespace {

std::vector<NodeIndex> sorted_once(std::vector<NodeIndex> nodes) {
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
  return nodes;
}

}  // namespace

void NameIndex::add(const Graph& graph, const NodeNameMap& names) {
  for (const Node& node : graph.nodes()) {
    for (const Port& port : node.ports) {
      if (port.guid != Guid{} && port.guid != node.guid()) by_guid_.emplace(port.guid, size_);
    }
    add(node.guid(), node.type(), node.known_description(), names);
  }
}

void NameIndex::add(Guid node_guid, NodeType type, std::optional<std::string_view> description,
                    const NodeNameMap& names) {
  if (description) {
    const std::string printable = printable_ascii(*description);
    add_aliases(trim(printable), type);
    if (printable != *description) add_aliases(trim(*description), type);
  }
  if (const auto given = names.names().find(node_guid); given != names.names().end()) {
    add_aliases(trim(given->second), type);
  }
  if (node_guid != Guid{}) by_guid_.emplace(node_guid, size_);
  ++size_;
}

void NameIndex::add_aliases(std::string_view name, NodeType type) {
  const auto known_as = [&](std::string_view text, Fit fit, bool is_last_resort = false) {
    if (fit != Fit::whole && (text.empty() || text == name)) return;
    aliases_[name_key(text)].push_back({std::string(text), size_, fit, is_last_resort});
  };
  const bool is_switch = type == NodeType::switch_node;
  known_as(name, Fit::whole);
  const std::string_view first_word = name.substr(0, name.find(' '));
  known_as(first_word, Fit::first_word, is_switch);
  known_as(short_name(name, type), Fit::short_form);
  if (const auto managed = parse_managed_name(name)) known_as(managed->name, Fit::short_form, true);
  if (is_switch) return;
  if (first_word.find('.') != std::string_view::npos) known_as(name.substr(0, name.find('.')), Fit::short_form);
  if (const auto parts = parse_adapter_name(name); parts && parts->full_host != first_word) {
    known_as(parts->full_host, Fit::short_form);
  }
}

std::span<const NameIndex::Alias> NameIndex::aliases_like(std::string_view name) const {
  const auto found = aliases_.find(name_key(name));
  if (found == aliases_.end()) return {};
  return found->second;
}

std::vector<NodeIndex> NameIndex::closest(std::string_view name) const {
  std::map<std::pair<Fit, Fit>, std::vector<NodeIndex>> by_fit;
  for (const Alias& alias : aliases_like(name)) {
    by_fit[{alias.text == name ? alias.fit : Fit::other_spelling, alias.fit}].push_back(alias.node);
  }
  return by_fit.empty() ? std::vector<NodeIndex>() : sorted_once(by_fit.begin()->second);
}

std::vector<NodeIndex> NameIndex::all(std::string_view name) const {
  std::vector<NodeIndex> nodes, last_resort;
  for (const Alias& alias : aliases_like(name)) (alias.is_last_resort ? last_resort : nodes).push_back(alias.node);
  return sorted_once(nodes.empty() ? last_resort : nodes);
}

std::vector<NodeIndex> NameIndex::matching(const std::string& pattern) const {
  std::vector<NodeIndex> nodes = all(pattern);
  if (!nodes.empty()) return nodes;
  if (const auto guid = parse_guid(pattern)) {
    const auto [first, last] = by_guid_.equal_range(*guid);
    for (auto owner = first; owner != last; ++owner) nodes.push_back(owner->second);
  } else if (pattern.find_first_of("*?[") != std::string::npos) {
    const std::string glob = name_key(pattern);
    for (const auto& [key, aliases] : aliases_) {
      if (fnmatch(glob.c_str(), key.c_str(), 0) != 0) continue;
      for (const Alias& alias : aliases) nodes.push_back(alias.node);
    }
  }
  return nodes;
}

// A name may have commas and brackets of its own.
std::vector<std::string_view> NameIndex::items_of(std::string_view list) const {
  return trim(list).empty() || all(list).empty() ? split_host_list(list) : std::vector{list};
}

Result<std::vector<NodeIndex>> NameIndex::matching_item(std::string_view item, std::vector<std::string>* gaps) const {
  std::vector<NodeIndex> nodes = all(item);
  if (!nodes.empty()) return nodes;
  const auto expanded = IBX_TRY(expand_ranges(item));
  for (const std::string& name : expanded) {
    const auto more = matching(name);
    nodes.insert(nodes.end(), more.begin(), more.end());
    if (more.empty() && gaps != nullptr) gaps->push_back(name);
  }
  if (!nodes.empty()) return nodes;
  if (expanded.size() == 1) return miss(expanded.front());
  return fail("nothing matches '{}': {}", item, miss(expanded.front()).value().message);
}

Result<std::vector<NodeIndex>> NameIndex::select(std::span<const std::string> lists,
                                                 std::vector<std::string>* gaps) const {
  std::vector<NodeIndex> chosen;
  for (const std::string& list : lists) {
    const auto items = items_of(list);
    if (items.empty()) return usage_error("'{}' names no node", list);
    for (const std::string_view item : items) {
      const auto nodes = IBX_TRY(matching_item(item, gaps));
      chosen.insert(chosen.end(), nodes.begin(), nodes.end());
    }
  }
  return sorted_once(std::move(chosen));
}

std::vector<NodeIndex> NameIndex::select_present(std::span<const std::string> lists) const {
  std::vector<NodeIndex> chosen;
  for (const std::string& list : lists) {
    for (const std::string_view item : items_of(list)) {
      const auto nodes = matching_item(item, nullptr);
      if (nodes) chosen.insert(chosen.end(), nodes->begin(), nodes->end());
    }
  }
  return sorted_once(std::move(chosen));
}

Failed NameIndex::miss(std::string_view name) const {
  constexpr size_t most_offered = 3, shortest_part = 3;
  const std::string typed = name_key(name);
  const size_t furthest = std::max<size_t>(typed.size() > shortest_part ? 2 : 1, typed.size() / 4);
  struct Offer {
    size_t distance;
    const Alias* alias;
  };
  std::vector<Offer> offers;
  for (const auto& [key, aliases] : aliases_) {
    const bool is_comparable = key.size() <= typed.size() + furthest && typed.size() <= key.size() + furthest;
    const size_t distance = is_comparable ? edit_distance(typed, key) : SIZE_MAX;
    if (distance <= furthest && !key.empty()) {
      offers.push_back({distance, &aliases.front()});
    } else if (typed.size() >= shortest_part && key.find(typed) != std::string::npos) {
      offers.push_back({furthest + key.size() - typed.size(), &aliases.front()});
    }
  }
  std::ranges::sort(offers, [](const Offer& a, const Offer& b) {
    return a.distance != b.distance ? a.distance < b.distance : naturally_before(a.alias->text, b.alias->text);
  });
  std::vector<std::string> near;
  std::vector<NodeIndex> offered;
  for (const Offer& offer : offers) {
    if (near.size() == most_offered || offer.distance > offers.front().distance) break;
    if (std::ranges::find(offered, offer.alias->node) != offered.end()) continue;
    offered.push_back(offer.alias->node);
    near.push_back(fmt::format("'{}'", without_controls(offer.alias->text)));
  }
  if (near.empty()) return fail("no node is called '{}'", name);
  return fail("no node is called '{}'; did you mean {}?", name, join(near, " or "));
}

}  // namespace ibx
