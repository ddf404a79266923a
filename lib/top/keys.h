#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

namespace ibx::top {

struct Key {
  enum class Kind : uint8_t { text, enter, escape, backspace, erase_line, up, down, page_up, page_down, home, end };

  Kind kind = Kind::text;
  char byte = 0;  // of text, which may be part of a UTF-8 character
  friend bool operator==(const Key&, const Key&) = default;
};

// The keys in one read from a terminal. Sequences and control characters that mean nothing here are dropped whole.
std::vector<Key> parse_keys(std::string_view typed);

}  // namespace ibx::top
