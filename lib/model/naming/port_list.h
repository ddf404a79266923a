// Port numbers as people type them: "3", "1-4,7" or "[1-4,7]".
#pragma once

#include <set>
#include <string>

#include "base/ids.h"
#include "base/result.h"

namespace ibx {

// Whether it has only the characters of such a list.
bool looks_like_port_list(std::string_view text);
Result<std::set<PortNumber>> parse_port_list(std::string_view text);
std::string to_port_list(const std::set<PortNumber>& ports);

}  // namespace ibx
