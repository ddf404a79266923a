#pragma once

#include <algorithm>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/text.h"

namespace ibx {

// A word that --diffcheck takes, and the check that it turns on.
struct DiffKey {
  std::string_view name;
  bool* check;
};

// Turns on the checks that a list such as "port,lid" names, and turns off the others.
inline Result<> apply_diff_keys(std::string_view list, std::span<const DiffKey> known) {
  std::vector<std::string> names;
  for (const DiffKey& key : known) {
    *key.check = false;
    names.emplace_back(key.name);
  }
  for (const std::string_view typed : split(list, ',')) {
    const std::string name = to_lower(trim(typed));
    if (name.empty()) continue;
    const auto key = std::ranges::find(known, std::string_view(name), &DiffKey::name);
    if (key == known.end()) return usage_error("'{}' is not one of {}", typed, join(names, ", "));
    *key->check = true;
  }
  return {};
}

}  // namespace ibx
