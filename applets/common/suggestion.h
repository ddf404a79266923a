#pragma once

#include <span>
#include <string>
#include <string_view>

namespace ibx::applets {

// "; did you mean NAME?" for the name nearest to a mistyped one, or nothing if none is near.
std::string did_you_mean(std::string_view typed, std::span<const std::string> names);

}  // namespace ibx::applets
