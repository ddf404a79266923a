// Congestion that lasts. Any busy fabric jams for a moment, which is not worth an event.
#pragma once

#include "check/finding.h"
#include "history/fall_tally.h"
#include "routing/jams.h"

namespace ibx::check {
struct Evidence;
}

namespace ibx::history {

class LongJams {
 public:
  // In a row: a minute at the default interval.
  static constexpr unsigned sweeps_to_begin = 4;
  static constexpr unsigned sweeps_to_end = 2;

  // Gives whether one has begun or ended. Then add_findings() must be called for this same sweep.
  bool update(const Graph& graph, std::span<const PortDelta> deltas);
  // Each as it was when it began.
  void add_findings(const check::Evidence& evidence, check::Findings& findings);

 private:
  struct Watched {
    routing::Jam jam;
    unsigned seen = 0, missed = 0;
    std::optional<check::Finding> finding;
  };

  std::map<EndKey, Watched> roots_;
};

}  // namespace ibx::history
