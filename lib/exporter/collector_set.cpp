#include "exporter/collector_set.h"

#include <algorithm>
#include <map>

namespace ibx {

CollectorSet::CollectorSet(EventLoop& loop, std::span<Connection> connections, std::span<const std::string> missed,
                           const EngineOptions& engine, const CollectorOptions& options)
    : loop_(loop), engine_(engine), options_(options) {
  for (Connection& connection : connections) {
    Member& added = members_.emplace_back(std::move(connection), options_);
    watch_for_repeats(added);
  }
  for (const std::string& via : missed) add(via);
}

CollectorSet::Member& CollectorSet::add(const std::string& via) {
  Member& added = members_.emplace_back(loop_, via, engine_, options_);
  watch_for_repeats(added);
  return added;
}

// Embedded fabrics are all separate, though they have the same GUIDs.
void CollectorSet::watch_for_repeats(Member& member) {
  if (names_simulation(member.collector.metrics().via())) return;
  member.collector.on_coming_up = [this, &member](const Snapshot& snapshot) {
    bool is_later = false;
    for (Member& other : members_) {
      is_later |= &other == &member;
      const FabricMetrics& metrics = other.collector.metrics();
      if (&other == &member || other.is_redundant || !metrics.up() || names_simulation(metrics.via())) continue;
      if (!has_port(snapshot.graph(), other.collector.port_guid())) continue;
      (is_later ? other : member).is_redundant = true;
      removal_.start_after({}, [this] { remove_redundant(); });
    }
  };
}

void CollectorSet::remove_redundant() {
  members_.remove_if([this](const Member& member) {
    if (member.is_redundant) spares_.insert(member.collector.metrics().via());
    return member.is_redundant;
  });
}

void CollectorSet::follow_ports(PortLister list_ports, std::span<const std::string> spares) {
  list_ports_ = std::move(list_ports);
  spares_.insert(spares.begin(), spares.end());
  look_at_ports();
}

void CollectorSet::look_at_ports() {
  // A spare port may now be the only way into that fabric.
  for (Member& member : members_) {
    const bool is_up = member.collector.metrics().up();
    if (std::exchange(member.was_up, is_up) && !is_up) spares_.clear();
  }
  for (const PortChoice& port : list_ports_()) {
    const auto has_it = [&port](const Member& member) { return member.collector.metrics().via() == port.via; };
    if (port.missed) spares_.erase(port.via);
    if (spares_.contains(port.via) || std::ranges::any_of(members_, has_it)) continue;
    add(port.via).came_later = true;
  }
  next_look_.start_after(options_.interval, [this] { look_at_ports(); });
}

void CollectorSet::stop_after_this_sweep() {
  for (Member& member : members_) member.collector.stop_after_this_sweep();
}

bool CollectorSet::have_all_swept() const {
  return std::ranges::all_of(members_, [](const Member& member) { return member.collector.has_swept(); });
}

MetricFamily CollectorSet::accepted_fabrics_reached() const {
  std::map<std::pair<std::string, WallTime>, bool> reached;
  for (const Member& member : members_) {
    const history::Recorder* recorder = member.collector.recorder();
    if (recorder == nullptr || !member.collector.metrics().up()) continue;
    for (const auto& [fabric, is_its_own] : recorder->accepted_fabrics()) reached[fabric] |= is_its_own;
  }
  std::map<std::string, bool> by_name;
  for (const auto& [fabric, is_reached] : reached) by_name.try_emplace(fabric.first, true).first->second &= is_reached;
  MetricFamily family("infiniband_exporter_accepted_up", "0 for an accepted fabric that no port leads to.");
  if (std::ranges::any_of(members_, [](const Member& one) { return one.collector.metrics().sweeps() == 0; }))
    return family;
  for (const auto& [name, is_reached] : by_name) family.add(metric_label("fabric", name), is_reached ? 1 : 0);
  return family;
}

std::vector<const FabricMetrics*> CollectorSet::metrics() const {
  std::vector<const FabricMetrics*> all;
  for (const Member& member : members_) {
    const FabricMetrics& metrics = member.collector.metrics();
    if (!member.is_redundant && (!member.came_later || metrics.sweeps() != 0)) all.push_back(&metrics);
  }
  return all;
}

}  // namespace ibx
