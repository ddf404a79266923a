#include "config/vs_keys.h"

#include "config/key_files.h"

namespace ibx {

Result<> VsKeys::add_lines(std::string_view text, std::string_view file_name) {
  return add_key_lines(text, file_name, by_guid);
}

uint64_t VsKeys::of(Guid port, Guid node) const {
  for (const Guid guid : {port, node}) {
    if (const auto found = by_guid.find(guid); found != by_guid.end()) return found->second;
  }
  return common;
}

}  // namespace ibx
