#pragma once

#include "collect/counter_sweep.h"
#include "collect/manager_reader.h"

namespace ibx::check {

// One discovery, and the counters of what it found.
struct Look {
  Discovery discovery;
  CounterSweep sweep;
};

// All that is asked of a fabric to judge it. Nothing in it is changed.
struct Survey {
  Look now;
  std::optional<Look> earlier;  // an interval before
  std::vector<Manager> managers;
  Lid sm_lid{};  // where the local port believes the master to be
};

struct SurveyOptions {
  CounterSet counters = error_counters;
  std::optional<Duration> interval;
  bool ask_for_fdr10 = true;
};

// Surveys the fabrics at the same time, and waits. The engines share one loop.
std::vector<Survey> survey_all(std::span<Engine* const> engines, const SurveyOptions& options);

}  // namespace ibx::check
