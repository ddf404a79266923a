// Where ibx keeps what it must remember between runs. docs/state.md describes the files.
#pragma once

#include <cstdlib>
#include <optional>
#include <string>

namespace ibx {

inline constexpr const char* default_state_folder = "/var/lib/ibx";

// What IBX_STATE names. A run on a file or on the embedded fabric uses only this, so that it cannot mix with the state
// of real hardware.
inline std::optional<std::string> named_state_folder() {
  const char* const named = std::getenv("IBX_STATE");
  return named != nullptr && *named != '\0' ? std::optional<std::string>(named) : std::nullopt;
}

// It need not exist: make_folders() makes it.
inline std::string state_folder() { return named_state_folder().value_or(default_state_folder); }

}  // namespace ibx
