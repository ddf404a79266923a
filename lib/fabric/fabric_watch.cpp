#include "fabric/fabric_watch.h"

#include "mad/pma.h"

namespace ibx {

FabricWatch::FabricWatch(Engine& engine, const WatchOptions& options)
    : engine_(engine), options_(options), discovery_gap_(options.rediscover_every) {}

void FabricWatch::update(std::function<void()> done) {
  done_ = std::move(done);
  // Where this port is unusable the sweep says why, and a discovery would be wasted.
  if (!engine_.transport().refresh() || !check_can_route_by_lid(engine_.port())) return start_sweep();

  const std::pair lids(engine_.port().lid, engine_.port().sm_lid);
  if (discovered_at_ && lids == own_and_sm_lid_ && engine_.loop().now() < *discovered_at_ + discovery_gap_) {
    return start_sweep();
  }
  own_and_sm_lid_ = lids;
  discoverer_.emplace(engine_, DiscoveryOptions{options_.ask_for_fdr10}, [this](Discovery found) {
    discovery_ = std::move(found);
    discovered_at_ = engine_.loop().now();
    discovery_gap_ = std::min(2 * discovery_gap_, options_.rediscover_every);
    agents_.clear();
    start_sweep();
    discoverer_.reset();
  });
}

void FabricWatch::start_sweep() {
  sweeper_.emplace(engine_, discovery_.graph, SweepOptions{options_.wanted, &agents_},
                   [this](CounterSweep sweep) { end_sweep(std::move(sweep)); });
}

void FabricWatch::end_sweep(CounterSweep sweep) {
  sweeper_.reset();
  deltas_ = deltas_between(sweep_, sweep);
  if (shows_change(sweep)) discovery_gap_ = options_.rediscover_every / 10;
  if (sweep.ports.empty()) discovered_at_.reset();
  sweep_ = std::move(sweep);
  std::exchange(done_, nullptr)();
}

// Traffic that falls may mean that a node restarted, or that its LID now belongs to another.
bool FabricWatch::shows_change(const CounterSweep& sweep) const {
  return sweep.not_run || sweep.failures.size() != sweep_.failures.size() ||
         std::any_of(deltas_.begin(), deltas_.end(), [](const PortDelta& delta) {
           return delta.gained[Counter::link_downed] != 0 || delta.reset.contains(Counter::xmit_data);
         });
}

}  // namespace ibx
