#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace ibx::applets {

// For a program of infiniband-diags that has no applet: says so, and names the nearest command.
std::optional<std::string> advice_on_lacking_tool(std::string_view name);

}  // namespace ibx::applets
