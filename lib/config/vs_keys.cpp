#include "config/vs_keys.h"

#include "base/lines.h"
#include "base/text.h"

namespace ibx {

Result<> VsKeys::add_lines(std::string_view text, std::string_view file_name) {
  return for_each_line(text, file_name, [this](const Line& line) -> Result<> {
    const auto words = split_words(line.text.substr(0, line.text.find('#')));
    if (words.empty()) return {};
    const auto guid = parse_u64(words.front(), 16), key = parse_u64(words.back(), 16);
    if (words.size() != 2 || !guid || !key) return fail("expected a GUID and a key, both in hex");
    if (by_guid.try_emplace(Guid{*guid}, *key).first->second == *key) return {};
    return fail("{} already has another key", to_string(Guid{*guid}));
  });
}

uint64_t VsKeys::of(Guid port, Guid node) const {
  for (const Guid guid : {port, node}) {
    if (const auto found = by_guid.find(guid); found != by_guid.end()) return found->second;
  }
  return common;
}

}  // namespace ibx
