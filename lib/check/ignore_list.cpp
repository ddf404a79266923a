#include "check/ignore_list.h"

#include <algorithm>

#include "base/lines.h"
#include "base/text.h"

namespace ibx::check {
namespace {

using IgnoreEntry = IgnoreList::Entry;

// Takes the parts of an entry from the front of its line.
class EntryReader {
 public:
  explicit EntryReader(std::string_view text) : rest_(text) {}

  // What follows a colon is a finding's problem, or the operator's own words.
  [[nodiscard]] bool is_at_remark() const { return rest_.empty() || rest_.front() == ':' || rest_.front() == '#'; }

  // A colon or comma belongs to the word unless it ends it, as in MF0;leaf1:MQM8700/U1 and gpu[1,3].
  std::string_view take_word() {
    std::string_view word = rest_.substr(0, rest_.find_first_of(" \t#"));
    if (word.ends_with(':') || word.ends_with(',')) word.remove_suffix(1);
    rest_ = trim(rest_.substr(word.size()));
    return word;
  }

  bool take_mark(std::string_view mark) {
    if (!rest_.starts_with(mark)) return false;
    rest_ = trim(rest_.substr(mark.size()));
    return true;
  }

  // In any case. It takes all of them or none.
  bool take_words(std::initializer_list<std::string_view> words) {
    EntryReader ahead = *this;
    if (!std::ranges::all_of(words, [&](std::string_view word) { return to_lower(ahead.take_word()) == word; })) {
      return false;
    }
    *this = ahead;
    return true;
  }

  std::optional<AtAddress> take_address() {
    EntryReader ahead = *this;
    AtAddress::Type type = AtAddress::Type::lid;
    if (ahead.take_words({"port", "guid"})) {
      type = AtAddress::Type::port_guid;
    } else if (ahead.take_words({"guid"})) {
      type = AtAddress::Type::node_guid;
    } else if (!ahead.take_words({"lid"})) {
      return std::nullopt;
    }
    const auto value = parse_u64(ahead.take_word());
    if (!value) return std::nullopt;
    *this = ahead;
    return AtAddress{type, *value};
  }

  // Empty if the text is something else.
  std::vector<IgnoreList::Nodes> take_list() {
    std::vector<IgnoreList::Nodes> list;
    do {
      auto nodes = take_nodes();
      if (!nodes) return {};
      list.push_back(std::move(*nodes));
    } while (take_mark(",") && !is_at_remark());
    if (EntryReader ahead = *this;
        ahead.take_words({"and"}) && parse_u64(ahead.take_word()) && ahead.take_words({"more"})) {
      *this = ahead;
    }
    return list;
  }

 private:
  std::optional<std::string_view> take_between(char opening, char closing) {
    const size_t end = rest_.starts_with(opening) ? rest_.find(closing, 1) : std::string_view::npos;
    if (end == std::string_view::npos) return std::nullopt;
    const std::string_view inside = rest_.substr(1, end - 1);
    rest_ = trim(rest_.substr(end + 1));
    return inside;
  }

  bool take_ports(std::bitset<256>& ports) {
    for (const std::string_view range : split(take_word(), ',')) {
      const auto ends = split(range, '-');
      const auto first = parse_number<PortNumber>(ends.front(), 10), last = parse_number<PortNumber>(ends.back(), 10);
      if (ends.size() > 2 || !first || !last || *first > *last) return false;
      for (size_t port = *first; port <= *last; ++port) ports.set(port);
    }
    return true;
  }

  std::optional<IgnoreList::Nodes> take_nodes() {
    IgnoreList::Nodes nodes;
    if (!take_words({"an", "unknown", "node"})) {
      nodes.names = rest_.starts_with('"') ? take_between('"', '"').value_or("") : take_word();
      if (nodes.names.empty()) return std::nullopt;
      // A name that several nodes have is printed with the GUID of the one that is meant.
      if (const auto note = take_between('(', ')'); note && note->starts_with("0x")) nodes.names = *note;
    }
    if ((take_words({"port"}) || take_words({"ports"})) && !take_ports(nodes.ports)) return std::nullopt;
    if (!nodes.names.empty()) take_between('(', ')');
    return nodes;
  }

  std::string_view rest_;
};

IgnoreEntry::Where read_place(EntryReader& reader, IgnoreEntry& entry) {
  using enum IgnoreEntry::Where;
  if (reader.is_at_remark()) return anywhere;
  IgnoreEntry::Where where = nodes;
  if (reader.take_words({"the", "fabric"})) {
    where = fabric;
  } else if (const auto typed = reader.take_address()) {
    where = address;
    entry.address = *typed;
  } else {
    entry.near = reader.take_list();
    if (entry.near.empty()) return no_place;
    if (reader.take_mark("<->")) {
      entry.far = reader.take_list();
      if (entry.far.empty()) return no_place;
    }
    // That alone could be any node that fails to answer.
    const auto is_unknown = [](const IgnoreList::Nodes& some) { return some.names.empty(); };
    if (std::ranges::all_of(entry.near, is_unknown) && std::ranges::all_of(entry.far, is_unknown)) return no_place;
  }
  return reader.is_at_remark() ? where : no_place;
}

Result<IgnoreEntry> parse_entry(std::string_view text) {
  IgnoreEntry entry;
  EntryReader reader(text);
  const std::string first = to_lower(reader.take_word());
  entry.kind = parse_kind(first);
  entry.worst = parse_severity(first);
  const bool is_limited = entry.kind || entry.worst;
  if (is_limited) {
    reader.take_mark(":");
  } else {
    reader = EntryReader(text);
  }
  entry.where = read_place(reader, entry);
  const bool has_place = entry.where != IgnoreEntry::Where::anywhere && entry.where != IgnoreEntry::Where::no_place;
  if (entry.worst && entry.where == IgnoreEntry::Where::anywhere) {
    return fail("'{}' needs a place; --fail-on passes over a whole severity", first);
  }
  if (is_limited || has_place) return entry;
  constexpr size_t most_quoted = 60;
  return fail(R"('{}' is not a kind of finding, a place or both, as in: slow_link "leaf2" port 3)",
              printable_ascii(text.substr(0, most_quoted)));
}

}  // namespace

Result<> IgnoreList::parse(std::string_view text, std::string_view file_name) {
  const size_t before = entries_.size();
  return for_each_line(text, file_name, [&](const Line& line) -> Result<> {
    const std::string entry(trim(with_plain_spaces(line.text)));
    if (entry.empty() || entry.front() == '#') return {};
    if (entries_.size() - before == max_entries) return fail("there are more than {} entries", max_entries);
    entries_.push_back(IBX_TRY(parse_entry(entry)));
    entries_.back().origin = fmt::format("{}:{}", file_name, line.number);
    entries_.back().hint = hint_at_unseen(entry);
    return {};
  });
}

Result<> IgnoreList::load(const std::string& path) {
  const std::string text = IBX_TRY(read_file(path, max_file_size));
  return parse(text, path);
}

}  // namespace ibx::check
