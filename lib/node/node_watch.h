#pragma once

#include "collect/agent_reader.h"
#include "model/counter_delta.h"
#include "node/pma_client.h"

namespace ibx {

// Reads some ports of one node again and again, without a discovery. Destroying it stops it.
class NodeWatch {
 public:
  struct Entry {
    CounterValues counters;
    std::optional<PortDelta> delta;  // since the port was last read
    PortNumber port = 0;             // all_ports for a sum
  };

  NodeWatch(const PmaClient& client, PortPlan plan, CounterSet wanted);

  // `done` runs from the event loop. One update at a time.
  void update(std::function<void()> done);

  // Forgets the last update, whose answers were another node's.
  void discard_update(std::string reason);
  void move_to(const Endpoint& agent) { agent_ = agent; }

  [[nodiscard]] Lid lid() const { return agent_.lid; }
  // Of the ports that the last update read. A sum is left out unless it has every port.
  [[nodiscard]] const std::vector<Entry>& entries() const { return entries_; }
  [[nodiscard]] const std::optional<Failure>& failure() const { return failure_; }

 private:
  void take_readings();

  Engine& engine_;
  Endpoint agent_;
  PortPlan plan_;
  CounterSet wanted_;
  std::optional<AgentTraits> traits_;
  std::vector<PortReading> earlier_, readings_;
  std::vector<Entry> entries_;
  std::optional<Failure> failure_;
  std::optional<AgentReader> reader_;
};

}  // namespace ibx
