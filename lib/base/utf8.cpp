#include "base/utf8.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace ibx {

bool is_utf8(std::string_view text) {
  if (std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; })) return true;
  const nlohmann::json value(text);
  using Handler = nlohmann::json::error_handler_t;
  return value.dump(-1, ' ', false, Handler::replace) == value.dump(-1, ' ', false, Handler::ignore);
}

}  // namespace ibx
