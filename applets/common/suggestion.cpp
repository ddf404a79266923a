#include "applets/common/suggestion.h"

#include <algorithm>

#include "base/edit_distance.h"
#include "base/text.h"

namespace ibx::applets {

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
