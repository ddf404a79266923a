// A counter's reply does not say whose it is, so a graph whose LIDs are out of date gives readings the wrong name.
#pragma once

#include "mad/batch.h"
#include "model/counter_delta.h"

namespace ibx {

// Asks whether end ports still have the LIDs by which a sweep asked for them. Destroying it stops it.
//
// It asks about a port that has newly failed, and about one whose reading does not follow from its last: there is no
// last, a counter fell, an error count rose, or more data passed than the link can carry. So on a healthy fabric it
// asks nothing after the first sweep.
class LidAudit {
 public:
  // Gets a failure for each end port that has moved, in order. Silence is no move.
  using Done = std::function<void(std::vector<SweepFailure> moved)>;

  // `deltas` lead from `earlier` to `sweep`. `done` runs once, from the event loop, and may destroy the audit.
  LidAudit(Engine& engine, const Graph& graph, const CounterSweep& earlier, const CounterSweep& sweep,
           std::span<const PortDelta> deltas, Done done);

 private:
  struct Doubt {
    PortRef end;
    bool was_answered;
  };

  void doubt_readings(const CounterSweep& sweep, std::span<const PortDelta> deltas);
  void doubt_failures(const CounterSweep& earlier, const CounterSweep& sweep);
  void ask(Doubt doubt);
  void note_move(PortRef end, SweepFailure::Kind kind, std::string reason);

  const Graph& graph_;
  std::vector<Doubt> doubts_;
  std::vector<SweepFailure> moved_;
  Batch batch_;
};

// Puts these failures, which are in order, in the place of all that the sweep has of their end ports.
void disown_readings(CounterSweep& sweep, const Graph& graph, std::vector<SweepFailure> moved);

}  // namespace ibx
