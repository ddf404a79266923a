#pragma once

#include <span>
#include <string>

#include "node/port_settings.h"

namespace ibx::applets::ibportstate {

// What the words after the port number ask for.
struct Operations {
  PortSettings settings;
  bool changes = false;
  bool only_if_disabled = false;
  bool sets_key = false;
};

Result<Operations> parse_operations(std::span<const std::string> words);
std::string operations_help();

}  // namespace ibx::applets::ibportstate
