// A counter's reply does not say whose it is, so a graph whose LIDs are out of date gives readings the wrong name.
// Here a LID is named by its holder: port 0 of a switch, or an adapter's port.
#pragma once

#include "fabric/counter_delta.h"

namespace ibx {

// The holders with a reading that does not follow from their last: there is none, a counter fell, an error count
// rose, or more data passed than the link can carry. On a healthy fabric there are none.
std::vector<PortRef> doubtful_lids(const Graph& graph, const CounterSweep& sweep, std::span<const PortDelta> deltas);

// Puts a failure in the place of these holders' readings. They must be in order.
void disown_readings(CounterSweep& sweep, const Graph& graph, std::span<const PortRef> holders);

// Asks who has each LID now. Destroying it stops it.
class LidAudit {
 public:
  // Gets, in order, the holders at whose LID another port answered. Silence is no move.
  using Done = std::function<void(const std::vector<PortRef>& moved)>;

  // `holders` must not be empty. `done` runs once, from the event loop, and may destroy the audit.
  LidAudit(Engine& engine, const Graph& graph, std::vector<PortRef> holders, Done done);
  LidAudit(const LidAudit&) = delete;
  LidAudit& operator=(const LidAudit&) = delete;
  ~LidAudit();

 private:
  void ask_more();
  void on_reply(PortRef holder, const MadResult<Reply>& reply);

  Engine& engine_;
  const Graph& graph_;
  std::vector<PortRef> to_ask_, moved_;
  std::map<PortRef, RequestId> asked_;
  Done done_;
};

}  // namespace ibx
