#include "top/keys.h"

#include <algorithm>
#include <array>

namespace ibx::top {
namespace {

using enum Key::Kind;

// As xterm, tmux, rxvt and the Linux console send them.
constexpr auto named_keys = std::to_array<std::pair<std::string_view, Key::Kind>>({
    {"\r", enter},        {"\n", enter},          {"\x1b", escape}, {"\x7f", backspace}, {"\b", backspace},
    {"\x15", erase_line}, {"\x1b[A", up},         {"\x1bOA", up},   {"\x1b[B", down},    {"\x1bOB", down},
    {"\x1b[5~", page_up}, {"\x1b[6~", page_down}, {"\x1b[H", home}, {"\x1bOH", home},    {"\x1b[1~", home},
    {"\x1b[7~", home},    {"\x1b[F", end},        {"\x1bOF", end},  {"\x1b[4~", end},    {"\x1b[8~", end},
});

size_t length_of_first_key(std::string_view typed) {
  if (!typed.starts_with("\x1b[") && !typed.starts_with("\x1bO")) return 1;
  const auto* last = std::find_if(typed.begin() + 2, typed.end(), [](char byte) { return byte >= '@' && byte != '['; });
  return std::min(typed.size(), static_cast<size_t>(last - typed.begin()) + 1);
}

}  // namespace

std::vector<Key> parse_keys(std::string_view typed) {
  std::vector<Key> keys;
  while (!typed.empty()) {
    const std::string_view bytes = typed.substr(0, length_of_first_key(typed));
    typed.remove_prefix(bytes.size());
    const auto* named =
        std::find_if(named_keys.begin(), named_keys.end(), [bytes](const auto& key) { return key.first == bytes; });
    if (named != named_keys.end()) {
      keys.push_back({named->second});
    } else if (static_cast<unsigned char>(bytes.front()) >= ' ') {
      keys.push_back({text, bytes.front()});
    }
  }
  return keys;
}

}  // namespace ibx::top
