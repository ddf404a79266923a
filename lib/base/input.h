// A file that is named on the command line, where "-" is standard input.
#pragma once

#include <string>

#include "base/result.h"

namespace ibx {

// As read_file(). Standard input can be read only once.
Result<std::string> read_input(const std::string& path, size_t limit);
// For messages.
std::string name_of_input(const std::string& path);

}  // namespace ibx
