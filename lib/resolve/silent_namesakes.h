// "gpu06" means one adapter only if the host has no other, and an adapter that is silent shows no name.
#pragma once

#include "model/snapshot.h"
#include "resolve/directory.h"
#include "sa/client.h"

namespace ibx {

// This checks a name that led to `found`, before that adapter is changed. It fails if the name is only part of that
// adapter's name and could also mean a node that does not answer. It discovers the fabric unless that is `known`, and
// runs the loop.
Result<> check_no_silent_namesake(Engine& engine, std::string_view name, const EndPort& found, const NodeNameMap& names,
                                  const SaSettings& sa, const Topology* known = nullptr);

}  // namespace ibx
