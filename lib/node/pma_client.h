#pragma once

#include <functional>

#include "mad/pma.h"
#include "mad/smp.h"

namespace ibx {

// Which ports of a node were asked for, in perfquery's terms.
struct PortSelection {
  std::vector<PortNumber> ports;  // at least one; all_ports stands for the whole node
  bool summed = false;            // -a
  bool each = false;              // -l
};

// The PortSelects that carry out a selection.
struct PortPlan {
  std::vector<PortNumber> ports;
  bool add_up = false;  // here, since the agent cannot
};

// "7", "1,4,8" or "1-10"; a list may hold ranges.
Result<std::vector<PortNumber>> parse_port_list(std::string_view text);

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

  // Refuses port 255 where the agent cannot sum and `summed` does not ask for that to be done here.
  [[nodiscard]] Result<> check(const PortSelection& selection) const;
  Result<PortPlan> plan(const PortSelection& selection);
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

  Result<std::vector<PortNumber>> ports_of_node();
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
