#pragma once

#include <string>
#include <vector>

#include "base/result.h"

namespace ibx {

struct Installation {
  std::string binary;  // the ibx to copy
  std::string folder;  // made if it is missing
  std::vector<std::string> links;
  bool hard = false;   // else the links are symbolic, and relative
  bool force = false;  // also replace files that are not ibx
};

struct InstalledFile {
  std::string path;
  bool changed;  // else it was right already
};

// Puts `binary` into the folder as "ibx", with links beside it. Any other version of ibx there is replaced.
// If something foreign is in the way, nothing is changed. Each name is switched by a rename, so that running
// programs carry on.
Result<std::vector<InstalledFile>> install_binary(const Installation& wanted);

// The path that this process was started from. It needs no /proc, and does not trust argv[0].
std::string running_binary();

}  // namespace ibx
