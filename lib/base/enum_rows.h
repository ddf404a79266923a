#pragma once

#include <cstddef>

namespace ibx {

// For a static_assert on a table that an enumeration indexes: it has `count` rows, and the `key` of row i is i.
template <typename Rows>
constexpr bool has_row_for_each(const Rows& rows, size_t count) {
  size_t index = 0;
  for (const auto& row : rows) {
    if (static_cast<size_t>(row.key) != index++) return false;
  }
  return index == count;
}

}  // namespace ibx
