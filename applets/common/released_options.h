#pragma once

#include <string_view>
#include <vector>

namespace ibx::applets {

// The long options that an applet had when it was released; none for a newer applet. Scripts may abbreviate them, so
// they win over options that came later. A new option needs no entry.
std::vector<std::string_view> released_options(std::string_view applet);

}  // namespace ibx::applets
