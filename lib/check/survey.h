#pragma once

#include "fabric/counter_sweep.h"
#include "wire/sm_info.h"

namespace ibx::check {

// One discovery, and the counters of what it found.
struct Look {
  Discovery discovery;
  CounterSweep sweep;
};

// A port that says that it has a subnet manager.
struct Manager {
  std::optional<PortRef> port;  // none for one that discovery missed, and that was asked by LID
  MadResult<SmInfo> info;

  [[nodiscard]] bool is_master() const { return info && info->get(SmInfo::state) == SmState::master; }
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

// The ports that have an address: port 0 of each switch, and each port of another node that was reached.
std::vector<PortRef> end_ports(const Graph& graph);

}  // namespace ibx::check
