#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ibx {

std::string_view trim(std::string_view text);
// Keeps empty parts.
std::vector<std::string_view> split(std::string_view text, char separator);
// The runs of text between blanks.
std::vector<std::string_view> split_words(std::string_view text);
std::string join(std::span<const std::string> parts, std::string_view separator);
std::string to_lower(std::string_view text);

// The whole text as a number. Base 0 reads it as C does (0x1f, 017); base 16 allows the 0x.
std::optional<uint64_t> parse_u64(std::string_view text, int base = 0);
// A finite decimal number such as 0.5.
std::optional<double> parse_decimal(std::string_view text);

// As parse_u64, refusing what does not fit a T.
template <typename T>
std::optional<T> parse_number(std::string_view text, int base = 0) {
  const auto value = parse_u64(text, base);
  if (!value || *value > static_cast<uint64_t>(std::numeric_limits<T>::max())) return std::nullopt;
  return static_cast<T>(*value);
}

// A node description as the stock tools show it: every byte that is not printable ASCII becomes a space.
std::string printable_ascii(std::string_view text);
// The start of some bad input, for quoting in a message.
inline std::string ascii_excerpt(std::string_view text) { return printable_ascii(text.substr(0, 40)); }
// Text fit for a terminal or a log: control characters become '?', and other UTF-8 stays.
std::string without_controls(std::string_view text);

// "1 port", "2 ports"
std::string count_of(size_t count, std::string_view noun, std::string_view plural = {});
// "a, b, c and 5 more"
std::string some_of(std::span<const std::string> items, size_t most_shown = 8);

}  // namespace ibx
