#pragma once

#include <functional>

#include "mad/pma.h"
#include "mad/smp.h"

namespace ibx {

// The PortSelects to ask for.
struct PortPlan {
  std::vector<PortNumber> ports;
  bool add_up = false;  // the caller must sum them, since the agent cannot
};

// One node's performance agent, for one-shot commands: each call runs the loop. Errors say who was asked for what.
class PmaClient {
 public:
  // Finds where SMPs for a LID must go. It may be costly, so it is called only once an SMP is needed.
  using SmpLocator = std::function<Result<SmpAddress>(Engine&, Lid)>;

  // Reads ClassPortInfo. With no locator, SMPs go to the agent's LID.
  static Result<PmaClient> open(Engine& engine, const Endpoint& agent, PortNumber port, SmpLocator locate = {});

  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] const Endpoint& agent() const { return agent_; }
  [[nodiscard]] PmaCapabilities capabilities() const { return capabilities_; }

  // Those that count, with port 0 of a switch that has an enhanced one.
  Result<std::vector<PortNumber>> ports_of_node();
  // The attribute itself, or the other layout that it has at this port.
  Result<const PmaAttribute*> layout_of(const PmaAttribute& attribute, PortNumber port);

  Result<PmaData> read(const PmaAttribute& attribute, PortNumber port);
  // As an agent with AllPortSelect would answer for just these ports.
  Result<PmaData> read_sum(const PmaAttribute& attribute, std::span<const PortNumber> ports);
  // With no mask, clears all that the attribute has.
  Result<> reset(const PmaAttribute& attribute, PortNumber port, std::optional<uint64_t> mask);
  // Has the node count `samplable_counters` for so many ticks. Refuses while another sample runs.
  Result<> start_sample(PortNumber port, uint32_t ticks);

 private:
  PmaClient(Engine& engine, const Endpoint& agent) : engine_(&engine), agent_(agent) {}

  template <typename Attribute>
  Result<Attribute> ask_by_smp(uint32_t modifier = 0);
  [[nodiscard]] Failed failed(std::string_view verb, const PmaAttribute& attribute, PortNumber port,
                              const MadFailure& failure) const;

  Engine* engine_;
  Endpoint agent_;
  PmaCapabilities capabilities_;
  SmpLocator locate_;
  std::optional<SmpAddress> smp_address_;
};

}  // namespace ibx
