#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace ibx {

// A zip file in memory, read through minizip. Errors begin with "it".
class ZipArchive {
 public:
  // `bytes` must outlive it. `limit` holds for all that is unpacked from it.
  ZipArchive(std::string_view bytes, size_t limit);
  ZipArchive(const ZipArchive&) = delete;
  ZipArchive& operator=(const ZipArchive&) = delete;
  ~ZipArchive();

  // None if there is no such member. Case does not matter.
  Result<std::optional<std::string>> unpack(const std::string& name);

 private:
  struct MemoryFile;
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace ibx
