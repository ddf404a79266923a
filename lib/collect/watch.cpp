#include "collect/watch.h"

#include "mad/pma.h"
#include "model/silent_nodes.h"

namespace ibx {

FabricWatch::FabricWatch(Engine& engine, const WatchOptions& options)
    : engine_(engine), options_(options), discovery_gap_(options.rediscover_every) {}

void FabricWatch::update(std::function<void()> done) {
  done_ = std::move(done);
  // Where this port is unusable the sweep says why, and a discovery would be wasted.
  const bool is_usable = engine_.transport().refresh() && check_can_route_by_lid(engine_.port());
  if (!is_usable && !options_.read_managers) return start_sweep();

  const bool is_fresh = discovered_at_ && engine_.loop().now() < *discovered_at_ + discovery_gap_ &&
                        own_and_sm_lid_ == std::pair(engine_.port().lid, engine_.port().sm_lid);
  is_fresh ? start_sweep() : start_discovery();
}

void FabricWatch::start_discovery() {
  manager_reader_.reset();
  own_and_sm_lid_ = {engine_.port().lid, engine_.port().sm_lid};
  discoverer_.emplace(engine_, DiscoveryOptions{options_.ask_for_fdr10}, [this](Discovery found) {
    if (options_.keep_silent_nodes && !found.failures.empty()) restore_silent_nodes(found.graph, discovery_.graph);
    discovery_ = std::move(found);
    discovered_at_ = engine_.loop().now();
    discovery_gap_ = std::min(2 * discovery_gap_, options_.rediscover_every);
    agents_.clear();
    if (options_.read_managers) {
      manager_reader_.emplace(engine_, discovery_.graph, discovery_.failures.empty(), [this](Managers managers) {
        managers_ = std::move(managers);
        manager_reader_.reset();
        end_update();
      });
    }
    start_sweep();
    discoverer_.reset();
  });
}

void FabricWatch::start_sweep() {
  sweeper_.emplace(engine_, discovery_.graph, SweepOptions{options_.wanted, &agents_},
                   [this](CounterSweep sweep) { check_sweep(std::move(sweep)); });
}

void FabricWatch::check_sweep(CounterSweep sweep) {
  sweeper_.reset();
  unchecked_ = std::move(sweep);
  deltas_ = deltas_between(sweep_, unchecked_);
  audit_.emplace(engine_, discovery_.graph, sweep_, unchecked_, deltas_,
                 [this](std::vector<SweepFailure> moved) { take_audit(std::move(moved)); });
}

// What a new discovery does not put right costs only those ports, and no discovery in each update.
void FabricWatch::take_audit(std::vector<SweepFailure> moved) {
  audit_.reset();
  const bool had_moved = std::exchange(lids_moved_, !moved.empty());
  if (moved.empty()) return end_update();
  if (!had_moved) return start_discovery();
  disown_readings(unchecked_, discovery_.graph, std::move(moved));
  deltas_ = deltas_between(sweep_, unchecked_);
  end_update();
}

void FabricWatch::end_update() {
  if (sweeper_ || audit_ || manager_reader_) return;
  if (shows_change()) discovery_gap_ = options_.rediscover_every / 10;
  sweep_ = std::exchange(unchecked_, {});
  if (sweep_.ports.empty()) discovered_at_.reset();
  std::exchange(done_, nullptr)();
}

bool FabricWatch::shows_change() const {
  return unchecked_.not_run || unchecked_.failures.size() != sweep_.failures.size() ||
         std::any_of(deltas_.begin(), deltas_.end(),
                     [](const PortDelta& delta) { return delta.gained[Counter::link_downed] != 0; });
}

}  // namespace ibx
