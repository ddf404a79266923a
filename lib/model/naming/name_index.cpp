#include "model/naming/name_index.h"

#include <fnmatch.h>

#include <algorithm>
#include <map>

#include "base/edit_distance.h"
#include "base/sorted.h"
#include "base/text.h"
#include "model/baseline.h"
#include "model/chassis.h"
#include "model/naming/host_list.h"
#include "model/naming/host_name.h"
#include "model/tiers.h"

namespace ibx {
namespace {

std::vector<NodeIndex> sorted_once(std::vector<NodeIndex> nodes) {
  sort_unique(nodes);
  return nodes;
}

// Each run of three bytes in a text. A newline, which no key has, stands for the start or the end of a key.
std::vector<uint32_t> trigrams_of(std::string_view text) {
  std::vector<uint32_t> trigrams;
  uint32_t last = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    last = (last << 8 | static_cast<unsigned char>(text[at])) & 0xffffff;
    if (at >= 2) trigrams.push_back(last);
  }
  return trigrams;
}

// Those that every key which fits the glob must have. Brackets and escapes are left to fnmatch().
std::vector<uint32_t> required_trigrams(const std::string& glob) {
  std::string text = "\n" + glob + "\n";
  if (const size_t first = text.find_first_of("[\\"); first != std::string::npos) {
    text.replace(first, text.find_last_of("[]\\") + 1 - first, "*");
  }
  std::ranges::replace(text, '?', '*');
  std::vector<uint32_t> required;
  for (const std::string_view plain : split(text, '*')) {
    const auto more = trigrams_of(plain);
    required.insert(required.end(), more.begin(), more.end());
  }
  return required;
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
  if (is_switch) {
    const std::string_view own = name_after_model(name);
    known_as(own, Fit::short_form, true);
    if (const size_t dot = own.find('.'); dot != std::string_view::npos)
      known_as(own.substr(0, dot), Fit::short_form, true);
    return;
  }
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
    nodes = matching_glob(name_key(pattern));
  }
  return nodes;
}

std::vector<NodeIndex> NameIndex::matching_glob(const std::string& glob) const {
  if (glob_index_.keys.size() != aliases_.size()) {
    glob_index_ = {};
    for (const auto& [key, aliases] : aliases_) {
      for (const uint32_t trigram : sorted_once(trigrams_of("\n" + key + "\n"))) {
        glob_index_.by_trigram[trigram].push_back(static_cast<uint32_t>(glob_index_.keys.size()));
      }
      glob_index_.keys.push_back(key);
    }
  }
  const std::vector<uint32_t>* fewest = nullptr;
  for (const uint32_t trigram : required_trigrams(glob)) {
    const auto found = glob_index_.by_trigram.find(trigram);
    if (found == glob_index_.by_trigram.end()) return {};
    if (fewest == nullptr || found->second.size() < fewest->size()) fewest = &found->second;
  }
  std::vector<NodeIndex> nodes;
  const auto try_key = [&](const std::string& key) {
    if (fnmatch(glob.c_str(), key.c_str(), 0) != 0) return;
    for (const Alias& alias : aliases_.at(key)) nodes.push_back(alias.node);
  };
  if (fewest == nullptr) {
    std::ranges::for_each(glob_index_.keys, try_key);
  } else {
    for (const uint32_t place : *fewest) try_key(glob_index_.keys[place]);
  }
  return nodes;
}

// A name may have commas and brackets of its own.
std::vector<std::string_view> NameIndex::items_of(std::string_view list) const {
  return trim(list).empty() || all(list).empty() ? split_host_list(list) : std::vector{list};
}

Result<std::vector<NodeIndex>> NameIndex::matching_item(std::string_view item, std::vector<std::string>& gaps) const {
  std::vector<NodeIndex> nodes = all(item);
  if (!nodes.empty()) return nodes;
  const auto expanded = IBX_TRY(expand_ranges(item));
  for (const std::string& name : expanded) {
    const auto more = matching(name);
    nodes.insert(nodes.end(), more.begin(), more.end());
    if (more.empty()) gaps.push_back(name);
  }
  return nodes;
}

Result<std::vector<NodeIndex>> NameIndex::select(std::span<const std::string> lists,
                                                 std::vector<std::string>* gaps) const {
  std::vector<NodeIndex> chosen;
  for (const std::string& list : lists) {
    const auto items = items_of(list);
    if (items.empty()) return usage_error("'{}' names no node", list);
    for (const std::string_view item : items) {
      std::vector<std::string> absent;
      const auto nodes = IBX_TRY(matching_item(item, absent));
      if (nodes.empty() && absent.size() == 1) return miss(absent.front());
      if (nodes.empty()) return fail("nothing matches '{}': {}", item, miss(absent.front()).value().message);
      if (gaps != nullptr) gaps->insert(gaps->end(), absent.begin(), absent.end());
      chosen.insert(chosen.end(), nodes.begin(), nodes.end());
    }
  }
  return sorted_once(std::move(chosen));
}

std::vector<NodeIndex> NameIndex::select_present(std::span<const std::string> lists) const {
  std::vector<NodeIndex> chosen;
  for (const std::string& list : lists) {
    for (const std::string_view item : items_of(list)) {
      std::vector<std::string> absent;
      const auto nodes = matching_item(item, absent);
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
