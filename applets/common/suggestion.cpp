#include "applets/common/suggestion.h"

#include <algorithm>

#include "base/edit_distance.h"
#include "base/text.h"

namespace ibx::applets {

std::string did_you_mean(std::string_view typed, std::span<const std::string> names) {
  const std::string lower = to_lower(typed);
  std::string suggestion;
  // One slip in three letters. An option's dashes are no part of what was mistyped.
  const size_t letters = typed.size() - std::min(typed.find_first_not_of('-'), typed.size());
  size_t nearest = (letters + 1) / 3 + 1;
  for (const std::string& name : names) {
    const size_t distance = letters > 2 && name.starts_with(lower) ? 1 : edit_distance(lower, to_lower(name));
    // Two slips turn many a short word into another, such as force into source.
    const size_t first = typed.size() - letters;
    if (distance > 1 && to_lower(name).compare(0, first + 1, lower, 0, first + 1) != 0) continue;
    if (distance < nearest) {
      nearest = distance;
      suggestion = "; did you mean " + name + "?";
    }
  }
  return suggestion;
}

}  // namespace ibx::applets
