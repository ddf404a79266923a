#pragma once

#include "report/link_end.h"
#include "routing/path.h"

namespace ibx::routing {

// Where and why a path to `lid` ends, as a clause: "leaf1" has no entry for LID 5.
std::string describe_end(const LinkEnds& ends, const Tables& tables, const Path& path, Lid lid);

}  // namespace ibx::routing
