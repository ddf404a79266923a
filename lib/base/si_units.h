#pragma once

#include <string>
#include <string_view>

namespace ibx {

// Three digits and a decimal prefix: "1.25 GB", "830 k", "7".
std::string with_si_prefix(double value, std::string_view unit = {});

}  // namespace ibx
