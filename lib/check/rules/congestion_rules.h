#pragma once

#include "check/evidence/evidence.h"
#include "routing/jams.h"

namespace ibx::check {

Finding jam_finding(const Evidence& evidence, const routing::Jam& jam);

}  // namespace ibx::check
