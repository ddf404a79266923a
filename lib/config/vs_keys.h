#pragma once

#include <unordered_map>

#include "base/file.h"
#include "base/ids.h"

namespace ibx {

// The keys of NVIDIA's vendor class.
struct VsKeys {
  static constexpr size_t max_file_size = 16 * mebibyte;

  uint64_t common = 0;  // for a port that has none of its own
  std::unordered_map<Guid, uint64_t> by_guid;

  // Takes the lines of OpenSM's guid2vskey: a GUID and its key, both in hex. Errors never show a key.
  Result<> add_lines(std::string_view text, std::string_view file_name);
  [[nodiscard]] uint64_t of(Guid port, Guid node) const;
};

}  // namespace ibx
