#pragma once

#include <optional>
#include <string_view>

#include "base/result.h"
#include "model/snapshot.h"

namespace ibx {

// Tells which tool wrote a text, from the first line that only one tool could have written. None if there is no such
// line. For a format that ibx recognises but does not read, the error names the format.
Result<std::optional<Source>> recognize_text(std::string_view text, std::string_view file_name);

}  // namespace ibx
