#include "check/ignore_match.h"

#include <algorithm>

#include "model/naming/name_index.h"

namespace ibx::check {

IgnoreMatch::IgnoreMatch(const IgnoreList& list, std::span<const Finding* const> findings)
    : entries_(list.entries()), is_used_(entries_.size()) {
  using enum IgnoreList::Entry::Where;
  for (size_t at = 0; at < entries_.size(); ++at) {
    const IgnoreList::Entry& entry = entries_[at];
    if (entry.where == anywhere && entry.kind) anywhere_[*entry.kind].push_back(at);
    if (entry.where == fabric) at_fabric_.push_back(at);
    if (entry.where == address) at_address_[entry.address].push_back(at);
  }
  if (!entries_.empty()) find_mentions(findings);
}

void IgnoreMatch::find_mentions(std::span<const Finding* const> findings) {
  NameIndex index;
  std::vector<std::vector<Mention>*> by_place;
  const auto add = [&](const LinkEnd& end, NodeType type) {
    const auto [known, is_new] = mentions_.try_emplace({end.guid, end.name});
    if (!is_new) return;
    index.add(end.guid.value_or(Guid{}), type, end.name, {});
    by_place.push_back(&known->second);
  };
  for (const Finding* finding : findings) {
    for (const std::vector<Place>* places : {&finding->subject, &finding->places}) {
      for (const PlaceEnd* end : ends_of(*places)) add(*end, end->type());
      for (const Place& place : *places) {
        if (const auto* host = std::get_if<AtHost>(&place)) add({host->name}, NodeType::adapter);
      }
    }
  }
  for (size_t at = 0; at < entries_.size(); ++at) {
    for (const bool is_far : {false, true}) {
      for (const IgnoreList::Nodes& nodes : is_far ? entries_[at].far : entries_[at].near) {
        if (nodes.names.empty()) continue;
        for (const NodeIndex place : index.select_present({&nodes.names, 1})) {
          by_place[place]->push_back({at, &nodes, is_far});
        }
      }
    }
  }
}

std::vector<IgnoreMatch::Mention> IgnoreMatch::mentions_of(const LinkEnd& end) const {
  std::vector<Mention> fitting;
  const auto all = mentions_.find({end.guid, end.name});
  if (all == mentions_.end()) return fitting;
  std::ranges::copy_if(all->second, std::back_inserter(fitting), [&](const Mention& mention) {
    return mention.nodes->ports.none() || (end.port && mention.nodes->ports.test(*end.port));
  });
  return fitting;
}

IgnoreMatch::Entries IgnoreMatch::entries_at(const Place& place) const {
  if (std::holds_alternative<AtFabric>(place)) return at_fabric_;
  if (const auto* address = std::get_if<AtAddress>(&place)) {
    const auto found = at_address_.find(*address);
    return found == at_address_.end() ? Entries() : found->second;
  }
  const auto* host = std::get_if<AtHost>(&place);
  const auto ends = ends_of({&place, 1});
  std::vector<std::vector<Mention>> by_end;
  if (host != nullptr) by_end.push_back(mentions_of({host->name}));
  for (const PlaceEnd* end : ends) by_end.push_back(mentions_of(*end));

  // Whether the entry's other side fits the cable's other end. "An unknown node" fits whatever is there.
  const auto fits_other_end = [&](const Mention& mention, size_t end) {
    const IgnoreList::Entry& entry = entries_[mention.entry];
    if (entry.far.empty()) return true;
    if (by_end.size() != 2) return false;
    const auto is_other_side = [&](const Mention& other) {
      return other.entry == mention.entry && other.is_far != mention.is_far;
    };
    return (mention.is_far ? entry.near : entry.far).front().names.empty() ||
           std::ranges::any_of(by_end[1 - end], is_other_side);
  };
  Entries found;
  for (size_t end = 0; end < by_end.size(); ++end) {
    for (const Mention& mention : by_end[end]) {
      if (fits_other_end(mention, end)) found.push_back(mention.entry);
    }
  }
  return found;
}

bool IgnoreMatch::covers_all(Kind kind, std::span<const Place* const> places, Entries& used) const {
  Entries fitting;
  for (const Place* place : places) {
    const size_t before = fitting.size();
    std::ranges::copy_if(entries_at(*place), std::back_inserter(fitting),
                         [&](size_t entry) { return entries_[entry].is_for(kind); });
    if (fitting.size() == before) return false;
  }
  used.insert(used.end(), fitting.begin(), fitting.end());
  return !places.empty();
}

bool IgnoreMatch::covers(Kind kind, const Finding& finding, Entries& used) const {
  const size_t before = used.size();
  if (const auto found = anywhere_.find(kind); found != anywhere_.end()) {
    used.insert(used.end(), found->second.begin(), found->second.end());
  }
  std::vector<const Place*> subject, ports;
  for (const Place& place : finding.about()) subject.push_back(&place);
  covers_all(kind, subject, used);
  // What is wrong with the fabric, or with an address that two nodes share, is not the fault of any of its ports.
  const auto is_of_nodes = [](const Place* place) { return !ends_of({place, 1}).empty(); };
  if (!finding.subject.empty() && (std::holds_alternative<AtHost>(*subject[0]) || is_of_nodes(subject[0]))) {
    for (const Place& place : finding.places) {
      if (is_of_nodes(&place) && ends_of({&place, 1}).front()->port) ports.push_back(&place);
    }
    covers_all(kind, ports, used);
  }
  return used.size() != before;
}

bool IgnoreMatch::covers(const Finding& finding) {
  Entries used;
  const auto is_covered = [&](Kind kind) { return covers(kind, finding, used); };
  if (entries_.empty() || !is_covered(finding.kind) || !std::ranges::all_of(finding.also, is_covered)) return false;
  for (const size_t entry : used) is_used_[entry] = true;
  return true;
}

std::vector<std::string> IgnoreMatch::unused_entries() const {
  std::vector<std::string> messages;
  for (size_t at = 0; at < entries_.size(); ++at) {
    if (is_used_[at]) continue;
    const bool has_place = entries_[at].where != IgnoreList::Entry::Where::no_place;
    messages.push_back(fmt::format(
        "{}: this entry {}{}", entries_[at].origin,
        has_place ? "fits no finding" : "names no place, so it ignores nothing; give a node, as in \"leaf2\" port 3",
        entries_[at].hint));
  }
  return messages;
}

}  // namespace ibx::check
