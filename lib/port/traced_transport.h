#pragma once

#include <functional>
#include <memory>

#include "port/transport.h"

namespace ibx {

enum class Trace : uint8_t { errors, all };

// The same port, describing MADs as they pass. Only headers are described, so no key is ever shown.
std::unique_ptr<Transport> traced(std::unique_ptr<Transport> port, Trace what,
                                  std::function<void(std::string_view)> say);

}  // namespace ibx
