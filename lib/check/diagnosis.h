// The one way from a snapshot to a verdict:
//   examine():  evidence -> rules
//   limit():    scope (check/scope.h), if only a part was asked about
//   conclude(): ignore -> fold -> sort
#pragma once

#include <memory>

#include "check/criteria.h"
#include "check/ignore_list.h"
#include "check/rules.h"

namespace ibx::check {

// What the rules found, each symptom by itself. It refers to the snapshot and the criteria.
struct Examination {
  // Null if nothing could be judged, or if the findings are not about a fabric.
  std::shared_ptr<const Evidence> evidence;
  Findings findings;
};

Examination examine(const Snapshot& snapshot, const Criteria& criteria, const RunFacts& run = {},
                    std::span<const Rule> rules = fabric_rules);

struct Conclusion {
  std::vector<Verdict> verdicts;      // one for each examination
  std::vector<std::string> warnings;  // about entries of the ignore list that had no effect
};

// Known faults are set aside before folding, so that none of them can hide a new one.
Conclusion conclude(std::vector<Examination> examinations, const IgnoreList& known_faults);
Verdict conclude(Examination examination);

// For a whole fabric, with nothing ignored.
inline Verdict diagnose(const Snapshot& snapshot, const Criteria& criteria, const RunFacts& run = {}) {
  return conclude(examine(snapshot, criteria, run));
}

}  // namespace ibx::check
