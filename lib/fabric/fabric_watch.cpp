#include "fabric/fabric_watch.h"

#include "fabric/silent_nodes.h"
#include "mad/pma.h"

namespace ibx {
namespace {

// Where more have fallen, these few tell a reset of the whole fabric from a renumbering.
constexpr size_t max_lids_audited = 64;

// One port of each node whose counters fell: someone reset them, or its LID now leads to another node.
std::vector<PortRef> fallen_ports(std::span<const PortDelta> deltas) {
  std::vector<PortRef> ports;
  for (const PortDelta& delta : deltas) {
    if (ports.size() == max_lids_audited) break;
    if (!delta.reset.empty() && (ports.empty() || ports.back().node != delta.port.node)) ports.push_back(delta.port);
  }
  return ports;
}

}  // namespace

FabricWatch::FabricWatch(Engine& engine, const WatchOptions& options)
    : engine_(engine), options_(options), discovery_gap_(options.rediscover_every) {}

void FabricWatch::update(std::function<void()> done) {
  done_ = std::move(done);
  just_discovered_ = false;
  // Where this port is unusable the sweep says why, and a discovery would be wasted.
  if (!engine_.transport().refresh() || !check_can_route_by_lid(engine_.port())) return start_sweep();

  const bool is_fresh = discovered_at_ && engine_.loop().now() < *discovered_at_ + discovery_gap_ &&
                        own_and_sm_lid_ == std::pair(engine_.port().lid, engine_.port().sm_lid);
  is_fresh ? start_sweep() : start_discovery();
}

void FabricWatch::start_discovery() {
  own_and_sm_lid_ = {engine_.port().lid, engine_.port().sm_lid};
  discoverer_.emplace(engine_, DiscoveryOptions{options_.ask_for_fdr10}, [this](Discovery found) {
    if (options_.keep_silent_nodes && !found.failures.empty()) restore_silent_nodes(found.graph, discovery_.graph);
    discovery_ = std::move(found);
    discovered_at_ = engine_.loop().now();
    just_discovered_ = true;
    discovery_gap_ = std::min(2 * discovery_gap_, options_.rediscover_every);
    agents_.clear();
    start_sweep();
    discoverer_.reset();
  });
}

void FabricWatch::start_sweep() {
  sweeper_.emplace(engine_, discovery_.graph, SweepOptions{options_.wanted, &agents_},
                   [this](CounterSweep sweep) { check_sweep(std::move(sweep)); });
}

// A sweep that read one node's counters under another's name is never shown.
void FabricWatch::check_sweep(CounterSweep sweep) {
  sweeper_.reset();
  unchecked_ = std::move(sweep);
  deltas_ = deltas_between(sweep_, unchecked_);
  const std::vector<PortRef> fallen = fallen_ports(deltas_);
  if (just_discovered_ || fallen.empty()) return end_update();
  audit_.emplace(engine_, discovery_.graph, fallen, [this](bool moved) {
    audit_.reset();
    moved ? start_discovery() : end_update();
  });
}

void FabricWatch::end_update() {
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
