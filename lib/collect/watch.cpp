#include "collect/watch.h"

#include <algorithm>

#include "base/sorted.h"
#include "collect/group_reader.h"
#include "collect/hardware_reader.h"
#include "collect/lid_audit.h"
#include "collect/manager_reader.h"
#include "collect/partition_reader.h"
#include "collect/port_access.h"
#include "collect/sa_topology.h"
#include "collect/security_reader.h"
#include "collect/silent_names.h"
#include "collect/table_reader.h"
#include "mad/pma.h"
#include "model/analysis/silent_nodes.h"
#include "wire/pkey.h"

namespace ibx {
namespace {

bool has_kind(std::span<const Failure> failures, Failure::Kind kind) {
  return std::ranges::find(failures, kind, &Failure::kind) != failures.end();
}

// The planes of an adapter's port share one set of counters, and a switch has one P_Key table for itself.
std::vector<PortRef> end_ports_of(const Graph& graph, std::vector<PortRef> ports, bool of_switches_too) {
  for (PortRef& port : ports) {
    if (of_switches_too || !graph.node(port.node).is_switch()) port = graph.end_port(port);
  }
  sort_unique(ports);
  return ports;
}

std::vector<PortRef> end_ports_in_scope(const Snapshot& snapshot) {
  return snapshot.scope ? end_ports_of(snapshot.graph(), *snapshot.scope, true) : snapshot.graph().end_ports();
}

bool has_other_partition(const LocalPort& port) {
  return std::ranges::any_of(
      port.pkeys, [](uint16_t pkey) { return partition_of(pkey) != 0 && partition_of(pkey) != default_partition; });
}

void limit_sweep(SweepOptions& sweep, const Graph& graph, const std::vector<PortRef>& scope) {
  const std::vector<PortRef> all_down = sweep.down_ports ? sweep.down_ports(graph) : std::vector<PortRef>();
  std::vector<PortRef> down, others;
  for (const PortRef port : end_ports_of(graph, scope, false)) {
    (std::ranges::binary_search(all_down, port) ? down : others).push_back(port);
  }
  sweep.ports = [others](const Graph&) { return others; };
  sweep.down_ports = [down](const Graph&) { return down; };
}

}  // namespace

Watch::Watch(Engine& engine, std::string via, WatchOptions options)
    : engine_(engine),
      options_(std::move(options)),
      snapshot_{std::move(via)},
      discovery_gap_(options_.rediscover_every),
      start_(engine.loop()) {}

void Watch::update(std::function<void()> done) {
  done_ = std::move(done);
  if (std::exchange(was_given_, false)) return start_.start_after({}, [this] { start_parts(); });
  if (options_.rediscover_every == Duration{}) return start_discovery();
  // Where this port is unusable the sweep says why, and a discovery would be wasted.
  if (!engine_.transport().refresh() || !check_can_route_by_lid(engine_.port())) return start_sweep();

  const bool is_fresh = discovered_at_ && engine_.loop().now() < *discovered_at_ + discovery_gap_ &&
                        own_and_sm_lid_ == std::pair(engine_.port().lid, engine_.port().sm_lid);
  if (!is_fresh) return start_discovery();
  if (options_.parts.managers) start_managers();
  start_sweep();
}

void Watch::start_from(Snapshot snapshot) {
  snapshot_ = std::move(snapshot);
  was_given_ = true;
  discovered_at_ = engine_.loop().now();
  own_and_sm_lid_ = {engine_.port().lid, engine_.port().sm_lid};
}

Snapshot Watch::take() {
  discovered_at_.reset();
  lids_moved_ = false;
  return std::exchange(snapshot_, {snapshot_.via});
}

void Watch::start_discovery() {
  own_and_sm_lid_ = {engine_.port().lid, engine_.port().sm_lid};
  tasks_.clear();
  tasks_[&snapshot_.topology] =
      start_finding_topology(engine_, options_.discovery, [this](Topology found) { take_topology(std::move(found)); });
}

void Watch::take_topology(Topology found) {
  if (options_.keep_silent_nodes && !found.failures.empty()) restore_silent_nodes(found.graph, snapshot_.graph());
  link_went_ = has_kind(found.failures, Failure::Kind::link_changed);
  snapshot_.topology = std::move(found);
  ++discoveries_;
  discovered_at_ = engine_.loop().now();
  discovery_gap_ = std::min(2 * discovery_gap_, options_.rediscover_every);
  agents_.clear();
  if (snapshot_.hardware) snapshot_.hardware->port_maps.clear();
  start_parts();
}

void Watch::start_parts() {
  has_down_ports_ = false;
  if (const PortChooser& choose = options_.parts.scope.ports) snapshot_.scope = choose(snapshot_.graph());
  memberships_ = {};
  const bool sends_by_partition = !options_.parts.counters.empty() || options_.parts.hardware.any();
  if (sends_by_partition && is_limited_member(engine_.port())) {
    const std::vector<PortRef> ends = end_ports_in_scope(snapshot_);
    tasks_[&memberships_] = start_reading_partitions_of(engine_, snapshot_.topology, ends, [this](Partitions read) {
      memberships_ = std::move(read);
      start_readers();
      end_task(&memberships_);
    });
  } else {
    start_readers();
  }
  end_task(&snapshot_.topology);
}

void Watch::start_readers() {
  if (options_.parts.managers) start_managers();
  if (options_.parts.managers && has_silent_ports(snapshot_.topology)) {
    const void* const failures = &snapshot_.topology.failures;
    tasks_[failures] = start_naming_silent_nodes(engine_, snapshot_.topology, options_.discovery.sa,
                                                 [this, failures] { end_task(failures); });
  }
  if (options_.parts.partitions) start_partitions();
  if (options_.parts.tables.any()) start_tables();
  if (options_.parts.hardware.any()) start_hardware();
  if (!options_.parts.counters.empty()) start_sweep();
  if (options_.parts.security) start_part(snapshot_.security, start_reading_security);
  if (options_.parts.groups && snapshot_.graph().size() != 0) {
    start_part(snapshot_.groups,
               [](Engine& engine, const Topology&, auto done) { return start_reading_groups(engine, done); });
  }
}

template <typename Part, typename Start>
void Watch::start_part(std::optional<Part>& part, const Start& start) {
  tasks_[&part] = start(engine_, snapshot_.topology, [this, &part](Part read) {
    part = std::move(read);
    end_task(&part);
  });
}

void Watch::start_managers() {
  start_part(snapshot_.managers, [this](Engine& engine, const Topology& topology, auto done) {
    return start_reading_managers(engine, topology, done, options_.discovery.sa);
  });
}

void Watch::start_partitions() {
  start_part(snapshot_.partitions, [this](Engine& engine, const Topology& topology, auto done) {
    const PortChooser& choose = options_.parts.scope.partitions;
    // Only a port's table tells whether it needs the group of a partition other than the default one.
    const bool needs_all = !choose || (options_.parts.groups && has_other_partition(engine.port()));
    std::vector<PortRef> ends = end_ports_in_scope(snapshot_);
    if (!needs_all) {
      const std::vector<PortRef> chosen = choose(topology.graph);
      std::erase_if(ends, [&chosen](PortRef end) { return !std::ranges::binary_search(chosen, end); });
    }
    return start_reading_partitions_of(engine, topology, ends, done);
  });
}

void Watch::start_tables() {
  start_part(snapshot_.tables, [this](Engine& engine, const Topology& topology, auto done) {
    const auto& blocks = options_.parts.scope.blocks;
    if (!blocks) return start_reading_tables(engine, topology, options_.parts.tables, done, options_.discovery.sa);
    return start_adding_table_blocks(engine, topology, *blocks, std::move(snapshot_.tables).value_or(Tables()), done);
  });
}

void Watch::start_hardware() {
  const auto audit = [this](Hardware read) {
    const auto unchecked = std::make_shared<Hardware>(std::move(read));
    const auto take_checked = [this, unchecked](std::vector<Failure> moved) {
      discard_readings(*unchecked, snapshot_.graph(), std::move(moved));
      snapshot_.hardware = std::move(*unchecked);
      end_task(&snapshot_.hardware);
    };
    tasks_[&snapshot_.hardware] =
        start_auditing_lids(engine_, snapshot_.topology, *unchecked, take_checked, options_.discovery.sa);
  };
  HardwareOptions wanted{options_.parts.hardware, options_.vs_keys, snapshot_.scope, options_.parts.scope.port_details};
  wanted.partitions = &memberships_;
  if (snapshot_.hardware) wanted.port_maps = snapshot_.hardware->port_maps;
  tasks_[&snapshot_.hardware] = start_reading_hardware(engine_, snapshot_.graph(), std::move(wanted), audit);
}

void Watch::start_sweep() {
  sweep_began_ = engine_.loop().now();
  if (!snapshot_.counters) snapshot_.counters.emplace();
  SweepOptions wanted{options_.parts.counters, &agents_};
  wanted.partitions = &memberships_;
  if (options_.parts.down_ports && !has_down_ports_) wanted.down_ports = down_switch_ports;
  if (snapshot_.scope) limit_sweep(wanted, snapshot_.graph(), *snapshot_.scope);
  tasks_[&snapshot_.counters] =
      start_sweeping(engine_, snapshot_.graph(), wanted, [this](CounterSweep sweep) { check_sweep(std::move(sweep)); });
}

void Watch::check_sweep(CounterSweep sweep) {
  // A link went down during discovery, so requests by LID may have been lost until the SM rerouted. Sweep once more.
  if (std::exchange(link_went_, false) && has_kind(sweep.failures, Failure::Kind::no_answer)) return start_sweep();
  unchecked_ = std::move(sweep);
  deltas_ = deltas_between(*snapshot_.counters, unchecked_);
  tasks_[&snapshot_.counters] = start_auditing_lids(
      engine_, snapshot_.topology, *snapshot_.counters, unchecked_, deltas_, options_.verify_every_lid,
      [this](std::vector<Failure> moved) { take_audit(std::move(moved)); }, options_.discovery.sa);
}

// If LIDs have moved it discovers again, once. Ports that are still wrong then lose their readings, so that a lasting
// fault does not cause a discovery in every update.
void Watch::take_audit(std::vector<Failure> moved) {
  const bool had_moved = std::exchange(lids_moved_, !moved.empty());
  if (lids_moved_ && !had_moved && !options_.keep_topology) return start_discovery();
  if (lids_moved_) {
    discard_readings(unchecked_, snapshot_.graph(), std::move(moved));
    deltas_ = deltas_between(*snapshot_.counters, unchecked_);
  }
  if (shows_change()) discovery_gap_ = options_.rediscover_every / 10;
  if (unchecked_.ports.empty()) discovered_at_.reset();
  if (std::exchange(has_down_ports_, !unchecked_.ports.empty())) {
    unchecked_.down_ports = std::move(snapshot_.counters->down_ports);
  }
  snapshot_.counters = std::exchange(unchecked_, {});
  end_task(&snapshot_.counters);
}

void Watch::end_task(const void* filled) {
  tasks_.erase(filled);
  if (!tasks_.empty()) return;
  // With no master there is no SA, and so nothing that could have been read.
  if (snapshot_.groups && !snapshot_.groups->failures.empty() && snapshot_.managers &&
      std::ranges::none_of(snapshot_.managers->all, &Manager::is_master)) {
    snapshot_.groups.reset();
  }
  snapshot_.time = wall_clock();
  std::exchange(done_, nullptr)();
}

bool Watch::shows_change() const {
  return unchecked_.not_run() != nullptr || unchecked_.failures.size() != snapshot_.counters->failures.size() ||
         std::ranges::any_of(deltas_, [](const PortDelta& delta) { return delta.gained[Counter::link_downed] != 0; });
}

void update_all(EventLoop& loop, std::span<const std::unique_ptr<Watch>> watches) {
  size_t running = watches.size();
  for (const auto& watch : watches) watch->update([&running] { --running; });
  loop.run_until([&running] { return running == 0; });
}

Snapshot take_snapshot(Engine& engine, const WatchOptions& options) {
  const auto watch = std::make_unique<Watch>(engine, to_string(engine.port().name), options);
  update_all(engine.loop(), {&watch, 1});
  return watch->take();
}

void add_to_snapshot(Engine& engine, Snapshot& snapshot, WatchOptions options) {
  options.keep_topology = true;
  const auto watch = std::make_unique<Watch>(engine, snapshot.via, std::move(options));
  watch->start_from(std::move(snapshot));
  update_all(engine.loop(), {&watch, 1});
  snapshot = watch->take();
}

}  // namespace ibx
