#pragma once

#include <optional>
#include <string_view>

#include "base/result.h"
#include "model/snapshot.h"

namespace ibx {

// Which tool wrote a text, by the first line that only one of them writes. None if no line tells.
// Refuses, by its name, a format that is known and not read.
Result<std::optional<Source>> recognize_text(std::string_view text, std::string_view file_name);

}  // namespace ibx
