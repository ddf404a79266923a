#pragma once

#include <map>

#include "config/node_name_map.h"
#include "model/counter_delta.h"
#include "model/snapshot.h"
#include "routing/jams.h"

namespace ibx::top {

// What a damaged cable or transceiver makes the receiving port count. Congestion and routing have other counters.
inline constexpr CounterSet link_error_counters{
    Counter::symbol_errors, Counter::link_error_recoveries,       Counter::link_downed,
    Counter::rcv_errors,    Counter::local_link_integrity_errors, Counter::excessive_buffer_overruns};
inline constexpr CounterSet flow_counters =
    data_counters | link_error_counters | CounterSet{Counter::xmit_wait, Counter::xmit_discards};

// One direction of one cable, between two sweeps. A value is missing where no port could tell it.
struct Flow {
  std::optional<PortRef> from, to;  // none for a node that discovery could not identify
  LinkRate rate;
  PortState state = PortState::active;

  std::optional<double> bytes_per_second;
  std::optional<double> waits_per_second, drops_per_second;  // at the sender
  std::optional<double> errors_per_second;                   // at the receiver, as are the rest
  uint64_t new_errors = 0;                                   // since the first sweep

  // The error counter that tells most: one that is stuck, else the one that rose most, else the highest.
  struct WorstCounter {
    Counter counter = Counter::symbol_errors;
    uint64_t total = 0;
    bool stuck = false;
    bool is_unbelievable = false;  // in 64 bits, so `total` is the narrow counter's
  } worst;

  std::optional<double> stalled;           // the sender's waiting as a share of the time
  std::optional<routing::Jam::Root> root;  // if a jam begins here

  // The share of the link's capacity, from 0 to 1.
  [[nodiscard]] std::optional<double> load() const;
};

// What one fabric did between two sweeps. It refers to nothing else, so it can be shown while the next sweep runs.
struct Sample {
  std::string via;
  std::vector<std::string> names;  // by NodeIndex; short, and with a LID or GUID where they are equal
  std::vector<Flow> flows;         // in order of the sender's name and port
  std::vector<std::string> problems;
  size_t linked_ports = 0, read_ports = 0;
  double host_bytes_per_second = 0;      // what all nodes but switches send
  std::vector<std::string> whole_names;  // which a filter may name too
  std::vector<std::string> jams;         // of the whole fabric, the worst first: each root, and whom it holds back

  [[nodiscard]] std::string_view name_at(std::optional<PortRef> end) const;
  // "leaf2[3]", or "?"
  [[nodiscard]] std::string label(std::optional<PortRef> end) const;
};

// Turns one fabric's sweeps into samples, and adds up each port's errors from one to the next.
class Sampler {
 public:
  // The names must outlive it. With `only`, samples have just the links of those nodes.
  explicit Sampler(const NodeNameMap& names, std::vector<std::string> only = {})
      : names_(names), only_(std::move(only)) {}

  Sample take(const Snapshot& snapshot, std::span<const PortDelta> deltas);

 private:
  void add_receiver(Flow& flow, const PortReading& reading, const PortDelta* delta);

  const NodeNameMap& names_;
  std::vector<std::string> only_;
  std::map<std::pair<Guid, PortNumber>, uint64_t> new_errors_;  // only of ports that had some
};

}  // namespace ibx::top
