#pragma once

#include <memory>
#include <string>
#include <vector>

#include "port/transport.h"

namespace ibx::sim {

struct Opened {
  std::unique_ptr<Transport> transport;  // owns its fabric
  std::vector<std::string> warnings;     // about the file
  bool is_from_file = false;
};

// `spec` is "sim", "sim:@NODE", "sim:xdr[@NODE]", "sim:fattree:K[@NODE]" or "sim:FILE[@NODE]".
// NODE is a description, its first word, a GUID, or the id that the file gives the node.
Result<Opened> open(EventLoop& loop, std::string_view spec);

}  // namespace ibx::sim
