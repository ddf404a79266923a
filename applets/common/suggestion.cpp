#include "applets/common/suggestion.h"

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "base/text.h"

namespace ibx::applets {
namespace {

size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t i = 1; i < row.size(); ++i) {
      diagonal =
          std::exchange(row[i], std::min({row[i] + 1, row[i - 1] + 1, diagonal + (letter == to[i - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

}  // namespace

std::string did_you_mean(std::string_view typed, std::span<const std::string> names) {
  const std::string lower = to_lower(typed);
  std::string suggestion;
  size_t nearest = std::max<size_t>(2, typed.size() / 3) + 1;
  for (const std::string& name : names) {
    const size_t distance = typed.size() > 2 && name.starts_with(lower) ? 1 : edit_distance(lower, to_lower(name));
    if (distance < nearest) {
      nearest = distance;
      suggestion = "; did you mean " + name + "?";
    }
  }
  return suggestion;
}

}  // namespace ibx::applets
