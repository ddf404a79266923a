#pragma once

#include <map>

#include "check/ignore_list.h"

namespace ibx::check {

// Which findings an ignore list covers. Each name is looked up once, so the cost is linear in entries and findings.
class IgnoreMatch {
 public:
  // Only the nodes of `findings` can be matched. The list must outlive this.
  IgnoreMatch(const IgnoreList& list, std::span<const Finding* const> findings);

  // Whether entries for its kinds name all that it is about, or each port at which it shows.
  bool covers(const Finding& finding);
  [[nodiscard]] bool names_the_fabric() const { return !at_fabric_.empty(); }
  // A message for each entry that has covered nothing.
  [[nodiscard]] std::vector<std::string> unused_entries() const;

 private:
  using NodeKey = std::pair<std::optional<Guid>, std::optional<std::string>>;
  using Entries = std::vector<size_t>;
  // An entry names a node, on one side of its <->.
  struct Mention {
    size_t entry;
    const IgnoreList::Nodes* nodes;
    bool is_far;
  };

  void find_mentions(std::span<const Finding* const> findings);
  bool covers(Kind kind, const Finding& finding, Entries& used) const;
  bool covers_all(Kind kind, std::span<const Place* const> places, Entries& used) const;
  [[nodiscard]] Entries entries_at(const Place& place) const;
  [[nodiscard]] std::vector<Mention> mentions_of(const LinkEnd& end) const;

  std::span<const IgnoreList::Entry> entries_;
  std::vector<bool> is_used_;
  Entries at_fabric_;
  std::map<Kind, Entries> anywhere_;
  std::map<AtAddress, Entries> at_address_;
  std::map<NodeKey, std::vector<Mention>> mentions_;
};

}  // namespace ibx::check
