#include "model/naming/name_shortener.h"

#include <algorithm>
#include <cctype>

namespace ibx {
namespace {

// "leaf-01" has the pattern "a-9", and the parts "leaf", "-" and "01".
struct PartedName {
  std::string pattern;
  std::vector<std::string> parts;

  explicit PartedName(std::string_view name) {
    for (const unsigned char c : name) {
      const char sort = std::isdigit(c) != 0 ? '9' : std::isalpha(c) != 0 || c >= 0x80 ? 'a' : static_cast<char>(c);
      if (!pattern.ends_with(sort)) {
        pattern += sort;
        parts.emplace_back();
      }
      parts.back() += static_cast<char>(c);
    }
  }
};

struct Character {
  std::string bytes;
  bool is_distinctive;
};

// Keeps both ends of the stretch.
void cut_middle(std::vector<Character>& text, size_t start, size_t size, size_t saved, char mark) {
  const auto first = text.begin() + static_cast<std::ptrdiff_t>(start + (size - saved - 1) / 2);
  *first = {std::string(1, mark), true};
  text.erase(first + 1, first + 1 + static_cast<std::ptrdiff_t>(saved));
}

}  // namespace

void NameShortener::add(std::string_view name) {
  const PartedName parted(name);
  Pattern& pattern = patterns_[parted.pattern];
  if (pattern.parts.empty()) pattern = {parted.parts, std::vector<bool>(parted.parts.size())};
  for (size_t at = 0; at < parted.parts.size(); ++at) {
    if (parted.parts[at] != pattern.parts[at]) pattern.varies[at] = true;
  }
}

std::string NameShortener::shortened(std::string_view name, size_t length, char mark) const {
  if (name.size() <= length) return std::string(name);
  if (length == 0) return {};
  const PartedName parted(name);
  const auto pattern = patterns_.find(parted.pattern);
  std::vector<Character> text;
  for (size_t at = 0; at < parted.parts.size(); ++at) {
    for (const char c : parted.parts[at]) {
      const bool continues = (static_cast<unsigned char>(c) & 0xc0) == 0x80 && !text.empty();
      if (!continues) text.push_back({{}, pattern != patterns_.end() && pattern->second.varies[at]});
      text.back().bytes += c;
    }
  }
  while (text.size() > length) {
    size_t start = 0, size = 0;  // of the longest stretch that all names of the pattern share
    for (size_t at = 0, run = 0; at < text.size(); ++at) {
      run = text[at].is_distinctive ? 0 : run + 1;
      if (run <= size) continue;
      size = run;
      start = at + 1 - run;
    }
    if (size < 2) {
      start = 0;
      size = text.size();
    }
    cut_middle(text, start, size, std::min(text.size() - length, size - 1), mark);
  }
  std::string brief;
  for (const Character& character : text) brief += character.bytes;
  return brief;
}

}  // namespace ibx
