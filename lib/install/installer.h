#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"

namespace ibx {

struct Installation {
  std::string binary;  // the ibx to copy
  std::string folder;  // made if it is missing
  std::vector<std::string> links;
  std::vector<std::string> optional_links;  // made only where nothing foreign has the name
  bool hard = false;                        // else the links are symbolic, and relative
  bool force = false;                       // also replace files that are not ibx
};

struct InstalledFile {
  enum class Outcome : uint8_t { made, kept, left_foreign };

  std::string path;
  Outcome outcome;
};

// Puts `binary` into the folder as "ibx", with links beside it. Any other version of ibx there is replaced.
// If something foreign is in the way of the binary or of `links`, nothing is changed. Each name is switched by a
// rename, so that running programs carry on.
Result<std::vector<InstalledFile>> install_binary(const Installation& wanted);

// The path that this process was started from. It needs no /proc, and does not trust argv[0].
std::string running_binary();

}  // namespace ibx
