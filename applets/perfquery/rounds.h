// --fabric and --interval: what perfquery does beyond the stock tool.
#pragma once

#include "applets/common/fabric_source.h"
#include "applets/common/only_option.h"
#include "applets/perfquery/port_selection.h"
#include "resolve/lid_follower.h"

namespace ibx::applets::perfquery {

inline constexpr int exit_incomplete = 1;
inline constexpr int exit_failed = 255;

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
  // Reports what failed, and gives the exit status that this round alone would have.
  virtual int judge() = 0;
  virtual void print() = 0;
};

// Gives 0 if every round was complete, exit_failed if none read anything, and else exit_incomplete.
Result<int> run_rounds(Context& context, const Rounds& rounds, Round& round);

Result<int> read_fabrics(Context& context, const Rounds& rounds, FabricSource& source, const OnlyOption& only);

struct WatchedNode {
  PmaClient client;
  PortSelection selection;
  LidFollower::Search search;  // finds the node again if its LID changes; empty where a LID was typed
};
Result<int> watch_nodes(Context& context, const Rounds& rounds, std::string_view via, std::span<WatchedNode> nodes);

}  // namespace ibx::applets::perfquery
