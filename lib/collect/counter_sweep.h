#pragma once

#include <unordered_map>

#include "collect/discovery.h"
#include "model/counter_values.h"
#include "wire/pma.h"

namespace ibx {

struct PortReading {
  PortRef port;    // in the graph that was swept
  Guid guid{};     // the port's; with `port.port` it names the port in any later graph
  TimePoint time;  // when its traffic counters arrived, or else its first ones
  CounterValues counters;
  CounterSet wide;  // those that came from 64-bit fields
};

// Why some ports have no reading, or only part of one. At most one for a switch, and one for an adapter's port.
struct SweepFailure {
  enum class Kind : uint8_t {
    no_answer,
    refused,        // an error status, or an answer that makes no sense
    no_lid,         // not asked: no subnet manager has set it up
    not_active,     // not asked: its link carries only SMPs
    duplicate_lid,  // not asked: the answer could be another port's
    local_port,     // sending failed, or the port is gone
    lid_changed,    // and again after a second discovery
  };

  Kind kind = Kind::no_answer;
  NodeIndex node = 0;
  std::optional<PortNumber> port;  // none where a whole switch failed
  std::string_view attribute;      // "PortCounters"; empty where nothing was asked
  std::string reason;              // "no answer"

  [[nodiscard]] PortRef at() const { return {node, port.value_or(0)}; }
};

// A stable name for JSON: "no_answer".
std::string_view to_string(SweepFailure::Kind kind);
// One line: the node, its LID, the attribute and the reason.
std::string describe(const SweepFailure& failure, const Graph& graph, const NodeNamer& name_of);

struct CounterSweep {
  // Why nothing was asked, as with no subnet manager. No failures does not mean clean: test complete().
  std::optional<Error> not_run;
  std::vector<PortReading> ports;      // in order of PortRef; a port that gave nothing is left out
  std::vector<SweepFailure> failures;  // in the same order
  size_t linked_ports = 0;             // how many there were to read
  std::vector<Duration> node_times;    // by NodeIndex: from its first request to its last answer
  uint64_t mads_sent = 0;
  TimePoint started;
  Duration elapsed{};

  [[nodiscard]] bool complete() const { return !not_run && failures.empty(); }
  [[nodiscard]] const PortReading* find(PortRef port) const;
};

// What agents have said of themselves, by port GUID. Keeping it saves a MAD for each node in each later sweep.
// Clear it on rediscovery, since firmware may have changed and nodes may have gone.
struct AgentTraits {
  PmaCapabilities capabilities;
  bool has_error_details = true;
};
using KnownAgents = std::unordered_map<Guid, AgentTraits>;

struct SweepOptions {
  // For errors only, give `error_counters`: a switch that can sum its ports then costs one MAD while they are all zero.
  CounterSet wanted = standard_counters;
  KnownAgents* known_agents = nullptr;  // filled and used; must outlive the sweep
};

// A sweep under way; destroying it stops it. `done` runs once, from the event loop, and may destroy it.
// The graph must outlive it. It takes 64-bit counters where a node has them, and reads an end port with planes once.
class CounterSweeper {
 public:
  CounterSweeper(Engine& engine, const Graph& graph, const SweepOptions& options,
                 std::function<void(CounterSweep)> done);
  CounterSweeper(const CounterSweeper&) = delete;
  CounterSweeper& operator=(const CounterSweeper&) = delete;
  ~CounterSweeper();

 private:
  class Run;
  std::unique_ptr<Run> run_;
};

// For one-shot commands: sweeps and waits.
CounterSweep sweep_counters(Engine& engine, const Graph& graph, const SweepOptions& options = {});

}  // namespace ibx
