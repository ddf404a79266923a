// --fabric and --interval: what perfquery does beyond the stock tool.
#pragma once

#include "applets/common/fabric_source.h"
#include "applets/common/only_option.h"
#include "applets/perfquery/port_selection.h"
#include "resolve/lid_follower.h"

namespace ibx::applets::perfquery {

struct Rounds {
  CounterSet wanted = standard_counters;
  std::optional<Duration> interval;  // none: one round, which shows totals
  std::optional<uint64_t> count;     // of intervals; none: until a signal
  bool json = false;
};

// One round of reading and printing.
class Round {
 public:
  virtual ~Round() = default;
  // Calls `done` from the event loop.
  virtual void read(std::function<void()> done) = 0;
  // Reports what failed, and gives how this round alone went.
  virtual RunOutcome judge() = 0;
  virtual void print() = 0;
};

// It has failed if no round read anything, and is incomplete if any round was.
Result<Ending> run_rounds(Context& context, const Rounds& rounds, Round& round);

Result<Ending> read_fabrics(Context& context, const Rounds& rounds, FabricSource& source, const OnlyOption& only);

struct WatchedNode {
  PmaClient client;
  PortSelection selection;
  LidFollower::Search search;  // finds the node again if its LID changes; empty where a LID was typed
};
Result<Ending> watch_nodes(Context& context, const Rounds& rounds, std::string_view via, std::span<WatchedNode> nodes);

}  // namespace ibx::applets::perfquery
