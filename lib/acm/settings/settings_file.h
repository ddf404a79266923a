#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"

namespace ibx::acm {

// Lines that were skipped or have no effect, each as "FILE:LINE: why".
using Warnings = std::vector<std::string>;
using Words = std::span<const std::string_view>;

// Calls `visit` with the words of each line, up to a word that begins with '#'. One bad line must not keep a
// host from booting, so an error from `visit` becomes a warning. Only a file that is not text fails.
Result<> for_each_setting(std::string_view text, std::string_view file_name, Warnings& warnings,
                          const std::function<Result<>(Words)>& visit);

}  // namespace ibx::acm
