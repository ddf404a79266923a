#include "history/recorded_nodes.h"

#include <algorithm>

namespace ibx::history {

void RecordedNodes::add_fabric(Snapshot remembered) {
  index_.add(fabrics_.emplace_back(std::move(remembered)).graph(), names_);
}

bool RecordedNodes::may_lack(std::span<const std::string> lists) const {
  const auto has_glob = [](const std::string& list) { return list.find_first_of("*?") != std::string::npos; };
  std::vector<std::string> gaps;
  return !index_.select(lists, &gaps) || !gaps.empty() || std::ranges::any_of(lists, has_glob);
}

void RecordedNodes::add_retired(size_t fabric, Record& record) {
  std::set<Guid> seen;
  record.for_each([&](const Event& event) {
    std::vector<const check::PlaceEnd*> ends = event.finding.ends();
    for (const check::PlaceEnd& end : event.finding.cuts_off) ends.push_back(&end);
    for (const check::PlaceEnd* end : ends) {
      const Guid guid = key_of(*end).first;
      if (fabrics_[fabric].graph().find(guid) || !seen.insert(guid).second) continue;
      index_.add(guid, end->type(), end->name, names_);
      retired_.emplace_back(fabric, *end);
    }
  });
}

std::vector<EventScope> RecordedNodes::scopes_of(std::span<const NodeIndex> chosen) const {
  std::vector<EventScope> scopes;
  auto next = chosen.begin();
  NodeIndex first = 0;
  for (const Snapshot& fabric : fabrics_) {
    std::vector<NodeIndex> own;
    for (; next != chosen.end() && *next < first + fabric.graph().size(); ++next) own.push_back(*next - first);
    scopes.emplace_back().add_nodes(fabric.graph(), own, names_);
    first += fabric.graph().size();
  }
  for (; next != chosen.end(); ++next) {
    const auto& [fabric, node] = retired_[*next - first];
    scopes[fabric].add_absent(node);
  }
  return scopes;
}

}  // namespace ibx::history
