#include "check/ignore_list.h"

#include <algorithm>

#include "base/lines.h"
#include "base/text.h"
#include "model/name_index.h"

namespace ibx::check {
namespace {

using Entry = IgnoreList::Entry;
using Place = IgnoreList::Place;

std::optional<Kind> kind_named(std::string_view name) {
  for (uint8_t each = 0; each < raw(Kind::count); ++each) {
    if (to_string(Kind{each}) == name) return Kind{each};
  }
  return std::nullopt;
}

// What follows a colon is a finding's problem, or the operator's own words.
bool is_remark(std::string_view rest) {
  rest = trim(rest);
  return rest.empty() || rest.front() == ':' || rest.front() == '#';
}

// A colon belongs to the word unless it ends it, as in MF0;leaf1:MQM8700/U1.
std::string_view take_word(std::string_view& rest) {
  std::string_view word = rest.substr(0, rest.find_first_of(" \t#"));
  if (word.ends_with(':')) word.remove_suffix(1);
  rest = trim(rest.substr(word.size()));
  return word;
}

std::optional<Place> take_place(std::string_view& rest) {
  Place place;
  if (rest.starts_with('"')) {
    const size_t closing = rest.find('"', 1);
    if (closing == std::string_view::npos) return std::nullopt;
    place.node = rest.substr(1, closing - 1);
    rest = trim(rest.substr(closing + 1));
  } else {
    place.node = take_word(rest);
  }
  if (std::string_view after = rest; to_lower(take_word(after)) == "port") {
    place.port = parse_number<PortNumber>(take_word(after), 10);
    if (!place.port) return std::nullopt;
    rest = after;
  }
  return place.node.empty() ? std::nullopt : std::optional(place);
}

// None if the text is something else.
std::vector<Place> places_in(std::string_view text) {
  constexpr std::string_view cable = "<->";
  const std::optional<Place> near = take_place(text);
  if (!near) return {};
  if (is_remark(text)) return {*near};
  if (!text.starts_with(cable)) return {};
  text = trim(text.substr(cable.size()));
  const std::optional<Place> far = take_place(text);
  return far && is_remark(text) ? std::vector{*near, *far} : std::vector<Place>();
}

Result<Entry> parse_entry(std::string_view text) {
  Entry entry;
  std::string_view rest = text;
  const std::string first = to_lower(take_word(rest));
  entry.kind = kind_named(first);
  entry.worst = parse_severity(first);
  const bool is_limited = entry.kind || entry.worst;
  if (rest.starts_with(':')) rest = trim(rest.substr(1));
  if (!is_limited || !is_remark(rest)) entry.where = is_limited ? rest : text;
  entry.places = places_in(entry.where);
  if (entry.worst && entry.where.empty())
    return fail("'{}' needs a place; --fail-on passes over a whole severity", first);
  if (is_limited || !entry.places.empty()) return entry;
  constexpr size_t most_quoted = 60;
  return fail(R"('{}' is not a kind of finding, a place or both, as in: slow_link "leaf2" port 3)",
              printable_ascii(text.substr(0, most_quoted)));
}

// Which entries speak of the place of one finding.
class PlaceMatcher {
 public:
  explicit PlaceMatcher(const Finding& finding) : finding_(finding), subject_(without_controls(finding.subject)) {
    for (const LinkEnd& end : finding.ends) {
      // An end does not say whether it is a switch, so the short forms of both kinds of name count.
      for (const NodeType type : {NodeType::switch_node, NodeType::adapter}) {
        names_.add(end.guid.value_or(Guid{}), type, end.name, {});
      }
    }
  }

  [[nodiscard]] bool fits(const Entry& entry) const {
    const std::string_view where = entry.where;
    if (where.empty() || (where.starts_with(subject_) && is_remark(where.substr(subject_.size())))) return true;
    return !entry.places.empty() &&
           std::ranges::all_of(entry.places, [this](const Place& place) { return is_at(place); });
  }

 private:
  // A finding about many links is at a place only if each of them is. One about the fabric, or about an address that
  // two nodes share, is not the fault of any of its ends.
  [[nodiscard]] bool is_at(const Place& place) const {
    const std::vector<LinkEnd>& ends = finding_.ends;
    const std::vector<NodeIndex> named = names_.all(place.node);
    const auto guid = place.node.starts_with("0x") ? parse_u64(place.node) : std::nullopt;
    const auto is_end = [&](size_t at) {
      if (at >= ends.size() || (place.port && place.port != ends[at].port)) return false;
      const bool is_node = (guid && ends[at].guid == Guid{*guid}) ||
                           std::ranges::any_of(named, [at](NodeIndex each) { return each / 2 == at; });
      return is_node && finding_.subject.find(to_string(ends[at].node())) != std::string::npos;
    };
    for (size_t at = 0; at < ends.size(); at += 2) {
      if (!is_end(at) && !is_end(at + 1)) return false;
    }
    return !ends.empty();
  }

  const Finding& finding_;
  std::string subject_;  // as it is printed
  NameIndex names_;      // each end twice
};

bool entry_covers(const Entry& entry, Kind kind) {
  return entry.kind ? entry.kind == kind : severity_of(kind) >= entry.worst.value_or(Severity::error);
}

// A known fault must not hide a new one that was folded into it.
bool is_covered(const Finding& finding, std::span<const Entry> entries, std::vector<bool>& used) {
  const PlaceMatcher place(finding);
  std::vector<Kind> open = finding.also;
  open.push_back(finding.kind);
  const std::vector<Kind> kinds = open;
  for (size_t at = 0; at < entries.size(); ++at) {
    const auto covers = [&](Kind kind) { return entry_covers(entries[at], kind); };
    if (std::ranges::none_of(kinds, covers) || !place.fits(entries[at])) continue;
    used[at] = true;
    std::erase_if(open, covers);
  }
  return open.empty();
}

}  // namespace

std::optional<Severity> parse_severity(std::string_view name) {
  for (const Severity severity : {Severity::error, Severity::warning, Severity::notice}) {
    if (to_string(severity) == name) return severity;
  }
  return std::nullopt;
}

Result<IgnoreList> IgnoreList::parse(std::string_view text, std::string_view file_name) {
  IgnoreList list;
  list.file_name_ = file_name;
  const auto add_entry = [&](const Line& line) -> Result<> {
    const std::string_view entry = trim(line.text);
    if (entry.empty() || entry.front() == '#') return {};
    if (list.entries_.size() == max_entries) return fail("there are more than {} entries", max_entries);
    list.entries_.push_back(IBX_TRY(parse_entry(entry)));
    list.entries_.back().line = line.number;
    return {};
  };
  IBX_TRY(for_each_line(text, file_name, add_entry));
  return list;
}

Result<IgnoreList> IgnoreList::load(const std::string& path) {
  const std::string text = IBX_TRY(read_file(path, max_file_size));
  return parse(text, path);
}

std::vector<std::string> IgnoreList::apply(std::span<Verdict> verdicts) const {
  if (entries_.empty()) return {};
  std::vector<bool> used(entries_.size());
  for (Verdict& verdict : verdicts) {
    for (Finding& finding : std::exchange(verdict.findings, {})) {
      (is_covered(finding, entries_, used) ? verdict.ignored : verdict.findings).push_back(std::move(finding));
    }
  }
  std::vector<std::string> messages;
  for (size_t at = 0; at < entries_.size(); ++at) {
    if (!used[at]) messages.push_back(fmt::format("{}:{}: this entry fits no finding", file_name_, entries_[at].line));
  }
  return messages;
}

}  // namespace ibx::check
