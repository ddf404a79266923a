#include "base/result.h"

#include <cerrno>
#include <cstring>

namespace ibx {

Failed fail_errno(std::string_view what) { return fail("{}: {}", what, std::strerror(errno)); }

}  // namespace ibx
