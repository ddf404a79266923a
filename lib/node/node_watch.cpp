#include "node/node_watch.h"

namespace ibx {
namespace {

void add_values(CounterValues& sum, const CounterValues& more) {
  for (const Counter counter : more.known()) sum.set(counter, sum[counter] + std::min(more[counter], ~sum[counter]));
  for (const Counter counter : more.saturated()) sum.mark_saturated(counter);
}

// It sums the ports' deltas. In a delta of sums, one port's growth could hide another port's reset.
NodeWatch::Entry sum_of(const std::vector<NodeWatch::Entry>& entries) {
  NodeWatch::Entry sum{{}, PortDelta{{0, all_ports}}, all_ports};
  for (const NodeWatch::Entry& entry : entries) {
    add_values(sum.counters, entry.counters);
    if (!entry.delta) sum.delta.reset();
    if (!entry.delta || !sum.delta) continue;
    add_values(sum.delta->gained, entry.delta->gained);
    sum.delta->reset = sum.delta->reset | entry.delta->reset;
    sum.delta->elapsed = entry.delta->elapsed;
  }
  return sum;
}

}  // namespace

NodeWatch::NodeWatch(const PmaClient& client, PortPlan plan, CounterSet wanted)
    : engine_(client.engine()),
      agent_(client.agent()),
      plan_(std::move(plan)),
      wanted_(wanted),
      traits_(AgentTraits{client.capabilities()}),
      earlier_(plan_.ports.size()) {}

void NodeWatch::update(std::function<void()> done) {
  for (size_t i = 0; i < readings_.size(); ++i) {
    if (!readings_[i].counters.known().empty()) earlier_[i] = readings_[i];
  }
  readings_.clear();
  for (const PortNumber port : plan_.ports) readings_.push_back({{0, port}});
  reader_.emplace(engine_, agent_, readings_, wanted_, traits_,
                  [this, done = std::move(done)](const AgentReader::Outcome& outcome) {
                    traits_ = outcome.traits;
                    failure_ = outcome.failure;
                    take_readings();
                    done();
                  });
}

void NodeWatch::discard_update(std::string reason) {
  readings_.clear();
  entries_.clear();
  traits_.reset();
  failure_ = Failure::of_counters(Failure::Kind::lid_changed, {}, std::move(reason));
  failure_->attribute = "the counters";
}

void NodeWatch::take_readings() {
  entries_.clear();
  for (size_t i = 0; i < readings_.size(); ++i) {
    if (readings_[i].counters.known().empty()) continue;
    Entry& entry = entries_.emplace_back(Entry{readings_[i].counters, std::nullopt, plan_.ports[i]});
    if (!earlier_[i].counters.known().empty()) entry.delta = delta_between(earlier_[i], readings_[i]);
  }
  if (!plan_.add_up) return;
  entries_ = failure_ ? std::vector<Entry>{} : std::vector{sum_of(entries_)};
}

}  // namespace ibx
