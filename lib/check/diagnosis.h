#pragma once

#include "check/baseline.h"
#include "check/finding.h"
#include "check/survey.h"
#include "check/thresholds.h"
#include "config/node_name_map.h"

namespace ibx::check {

// What a fabric is held to.
struct Criteria {
  Thresholds thresholds;
  std::optional<LinkRate> expected_rate;  // takes the place of comparing links with their like
  std::optional<Baseline> baseline;
  NodeNameMap names;

  // What a survey must read.
  [[nodiscard]] CounterSet counters() const { return thresholds.watched() | CounterSet{Counter::link_downed}; }
};

// Judges one of `surveys`; the others only tell which parts of the baseline are theirs.
// `via` goes into the commands that the advice gives, unless it is empty.
Verdict diagnose(const Survey& survey, std::span<const Survey> surveys, const Criteria& criteria,
                 std::string_view via = {});

}  // namespace ibx::check
