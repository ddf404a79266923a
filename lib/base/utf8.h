#pragma once

#include <string_view>

namespace ibx {

bool is_utf8(std::string_view text);

}  // namespace ibx
