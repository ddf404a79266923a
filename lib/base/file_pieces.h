#pragma once

#include <functional>

#include "base/file.h"

namespace ibx {

// Gives the next piece of a text each time, and an empty one at the end.
using NextPiece = std::function<std::string_view()>;

// As replace_file(), for a text that is too large to hold.
Result<> replace_file_in_pieces(const std::string& path, const NextPiece& next, std::optional<mode_t> exact_mode = {});

}  // namespace ibx
