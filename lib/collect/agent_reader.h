#pragma once

#include "collect/counter_sweep.h"
#include "mad/batch.h"

namespace ibx {

// When the narrow error counters are read from an agent that has them in 64 bits too.
enum class NarrowErrors : uint8_t {
  always,     // adapters are known to leave some 64-bit ones at 0
  if_needed,  // where a 64-bit one is not believable
};

// Reads the counters of one performance agent: all linked ports of a switch, or one port of an adapter. It has only a
// few requests pending at a time, and stops at the first timeout.
class AgentReader {
 public:
  struct Outcome {
    std::optional<AgentTraits> traits;
    std::optional<Failure> failure;  // without a port unless only that one failed
  };
  using Done = std::function<void(const Outcome&)>;

  // Fills `readings`, whose `port` and `guid` are set. `done` runs from the event loop, and may destroy the reader.
  AgentReader(Engine& engine, const Endpoint& agent, std::span<PortReading> readings, CounterSet wanted,
              std::optional<AgentTraits> traits, Done done, NarrowErrors narrow_errors = NarrowErrors::always);

 private:
  using Handler = void (AgentReader::*)(size_t reading, const MadResult<Reply>&);

  void ask(const PmaAttribute& attribute, PortNumber port, size_t reading, Handler handler);
  void on_capabilities(size_t reading, const MadResult<Reply>& reply);
  void on_sum(size_t reading, const MadResult<Reply>& reply);
  void on_port(size_t reading, const MadResult<Reply>& reply);

  void advance();
  bool begin_next_attribute();
  [[nodiscard]] CounterSet errors_to_confirm() const;
  [[nodiscard]] bool should_read_sum_first() const;
  void store(PortReading& reading, const PmaData& data) const;
  bool do_without_attribute();
  void fail(const MadFailure& failure, std::optional<PortNumber> port);
  void stop_asking();
  void drop_unconfirmed_errors();

  Engine& engine_;
  Endpoint agent_;
  std::span<PortReading> readings_;
  CounterSet missing_;  // wanted, and not given by an attribute that has been read
  Outcome outcome_;
  Done done_;
  NarrowErrors narrow_errors_;

  size_t attributes_begun_ = 0;
  const PmaAttribute* attribute_ = &pma::class_port_info;
  CounterSet taken_;  // from `attribute_`
  size_t next_reading_;
  bool given_up_ = false;
  Batch batch_{engine_};
};

}  // namespace ibx
