#pragma once

#include <compare>
#include <cstddef>

namespace ibx {

// A fraction of two counts, which compares without rounding.
struct Share {
  size_t part, whole;

  friend constexpr std::strong_ordering operator<=>(Share a, Share b) { return a.part * b.whole <=> b.part * a.whole; }
};

// More than half.
constexpr bool is_most(size_t part, size_t whole) { return part > whole / 2; }

}  // namespace ibx
