// "gpu06" means one adapter only if the host has no other, and an adapter that is silent shows no name.
#pragma once

#include "resolve/directory.h"
#include "sa/client.h"

namespace ibx {

// For a name that is about to be used for a change, and that led to `found`. Fails if it is only part of that adapter's
// name and could also mean a node that does not answer. It then discovers the fabric, so it runs the loop.
Result<> check_no_silent_namesake(Engine& engine, std::string_view name, const EndPort& found, const NodeNameMap& names,
                                  const SaSettings& sa);

}  // namespace ibx
