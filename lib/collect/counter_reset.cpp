#include "collect/counter_reset.h"

#include "collect/mad_failure.h"
#include "collect/port_access.h"
#include "mad/batch.h"
#include "mad/pma.h"

namespace ibx {
namespace {

uint64_t reset_mask_for(const PmaAttribute& attribute, CounterSet counters, PmaCapabilities capabilities) {
  const CounterSet present = counters & attribute.counters(capabilities);
  uint64_t mask = 0;
  for (const PmaField& field : attribute.fields) {
    if (field.counter && present.contains(*field.counter)) mask |= uint64_t{1} << field.mask_bit;
  }
  return mask;
}

class CounterResetter {
 public:
  CounterResetter(Engine& engine, const Snapshot& snapshot, CounterSet counters)
      : graph_(snapshot.graph()), counters_(counters), batch_(engine) {
    for (const PortReading& reading : snapshot.counters.value().ports) {
      const PortRef end = graph_.end_port(reading.port);
      if (agents_.empty() || agents_.back().end != end) agents_.push_back({end});
      agents_.back().ports.push_back(reading.port.port);
    }
  }

  std::vector<Failure> run() {
    return wait_for<std::vector<Failure>>(batch_.engine().loop(), [this](auto done) {
      batch_.run(
          agents_.size(), [this](size_t index) { begin(agents_[index]); },
          [this, done] { done(std::move(failures_)); });
    });
  }

 private:
  struct Agent {
    PortRef end;
    std::vector<PortNumber> ports;
    bool has_failed = false;
  };

  [[nodiscard]] Endpoint address_of(const Agent& agent) const {
    return agent_endpoint(graph_, agent.end, batch_.engine().port());
  }

  void begin(Agent& agent) {
    batch_.submit(
        pma_get(address_of(agent), pma::class_port_info, agent.ports.front()), [this, &agent](const auto& reply) {
          if (!reply && !reply.error().unsupported()) return fail_once(agent, reply.error());
          reset(agent, reply ? PmaCapabilities::of(ClassPortInfo::from(pma_data(*reply).bytes)) : PmaCapabilities());
        });
  }

  void reset(Agent& agent, PmaCapabilities capabilities) {
    const Node& node = graph_.node(agent.end.node);
    // One request for the whole switch would also clear a port whose reading failed.
    if (node.is_switch() && agent.ports.size() >= node.port_count() &&
        capabilities.has(PmaCapabilities::all_port_select)) {
      agent.ports = {all_ports};
    }
    for (const PmaAttribute* attribute :
         {&pma::port_counters, &pma::extended_counters, &pma::rcv_error_details, &pma::xmit_discard_details}) {
      const uint64_t mask = reset_mask_for(*attribute, counters_, capabilities);
      if (mask == 0) continue;
      for (const PortNumber port : agent.ports) {
        const Request request = pma_set(address_of(agent), *attribute, reset_data(*attribute, port, mask));
        batch_.submit(request, [this, &agent, is_optional = attribute != &pma::port_counters](const auto& reply) {
          if (!reply && !(is_optional && reply.error().unsupported())) fail_once(agent, reply.error());
        });
      }
    }
  }

  void fail_once(Agent& agent, const MadFailure& why) {
    if (!std::exchange(agent.has_failed, true))
      failures_.push_back(caused_by(Failure::of_counters({}, agent.end, {}), why));
  }

  const Graph& graph_;
  CounterSet counters_;
  std::vector<Agent> agents_;
  std::vector<Failure> failures_;
  Batch batch_;
};

}  // namespace

std::vector<Failure> reset_counters(Engine& engine, const Snapshot& snapshot, CounterSet counters) {
  return CounterResetter(engine, snapshot, counters).run();
}

}  // namespace ibx
