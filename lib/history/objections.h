// Why a fabric should not be accepted.
#pragma once

#include "check/diagnosis.h"
#include "history/accepted.h"

namespace ibx::history {

// Its errors, when it is held to what was accepted before, and what was not read of its nodes and cables. If `only`
// names some nodes, just what concerns them counts, and they or the cables between them may be gone.
check::Verdict objections_to(const Snapshot& snapshot, const AcceptedFabric& before, const check::Criteria& criteria,
                             std::span<const std::string> only);
// The rows that could not be read.
check::Verdict objections_to(const Baseline& plan);

}  // namespace ibx::history
