// What the state folder tells the judge of the fabrics that a run has read.
#pragma once

#include "check/criteria.h"
#include "check/finding.h"
#include "history/accepted.h"

namespace ibx::history {

struct Recalled {
  std::vector<Baseline> accepted;  // several if fabrics have been joined
  std::vector<check::PastFalls> falls;
  bool can_accept = false;  // the run has a state folder

  // The result refers to this.
  [[nodiscard]] check::RunFacts added_to(check::RunFacts run) const;
};

struct Recollection {
  std::vector<Recalled> fabrics;          // one for each snapshot
  std::vector<AcceptedFabric> unreached;  // none of the snapshots is of them
  std::vector<std::string> warnings;
};

// With no folder, nothing is recalled. A damaged file of accepted fabrics is an error.
Result<Recollection> recall(const std::optional<std::string>& state_folder, std::span<const Snapshot> snapshots,
                            const NodeNameMap& names);

// The finding that a run over all ports makes of an accepted fabric that it did not reach.
check::Finding unreached_fabric(const AcceptedFabric& fabric);

}  // namespace ibx::history
