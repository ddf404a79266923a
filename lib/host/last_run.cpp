#include "host/last_run.h"

#include <algorithm>

namespace ibx::host {
namespace {

void add_reading(std::optional<KnownCounter>& counter, uint64_t value, uint64_t allowed_in_an_hour, UnixTime now) {
  // A counter that fell was reset.
  if (!counter || value < counter->value) counter = KnownCounter{value, now, now};
  // The clock may have been set back.
  for (UnixTime* moment : {&counter->first_read, &counter->allowed_from, &counter->grew_at})
    *moment = std::min(*moment, now);
  const uint64_t gain = value - std::exchange(counter->value, value);
  if (gain == 0) return;
  // The allowance builds up for an hour at most, and is the same however often runs come.
  constexpr std::chrono::seconds hour = std::chrono::hours(1);
  constexpr auto seconds_of_an_hour = static_cast<uint64_t>(hour.count());
  const UnixTime from = std::max(counter->allowed_from, now - hour);
  if (gain <= allowed_in_an_hour * static_cast<uint64_t>((now - from).count()) / seconds_of_an_hour) {
    counter->allowed_from = from + std::chrono::seconds(gain * seconds_of_an_hour / allowed_in_an_hour);
    return;
  }
  counter->gained = (counter->has_grown(now) ? counter->gained : 0) + gain;
  counter->grew_at = counter->allowed_from = now;
}

void add_port(KnownPort& known, const HostPort& port, UnixTime now) {
  if (port.rate.nominal_mbps() > known.best_rate.nominal_mbps()) known.best_rate = port.rate;
  known.had_ipoib = known.had_ipoib || port.has_ipoib_up();
  for (size_t i = 0; i < host_counters.size(); ++i) {
    if (const auto& value = port.counters.at(i)) {
      add_reading(known.counters.at(i), *value, host_counters.at(i).allowed_in_an_hour, now);
    }
  }
}

// Names and addresses shift when another adapter goes, and a card that is replaced keeps only its slot. So the surest
// signs are tried first.
using SameDevice = bool (*)(const DeviceId&, const DeviceId&);
constexpr auto signs_of_same_device = std::to_array<SameDevice>({
    [](const DeviceId& a, const DeviceId& b) { return a.guid == b.guid && a.name == b.name; },
    [](const DeviceId& a, const DeviceId& b) { return a.guid == b.guid && a.guid != Guid{}; },
    [](const DeviceId& a, const DeviceId& b) { return a.pci_address == b.pci_address && !a.pci_address.empty(); },
    [](const DeviceId& a, const DeviceId& b) {
      return a.name == b.name && (a.pci_address.empty() || b.pci_address.empty());
    },
});

// Marks the adapters that are gone, and gives the place in `known` of each device that is there.
std::map<const DeviceId*, size_t> match_devices(std::vector<KnownAdapter>& known, const Inventory& inventory) {
  std::vector<const DeviceId*> present;
  for (const DeviceId& device : inventory.adapters) present.push_back(&device);
  for (const DeviceId& device : inventory.others) present.push_back(&device);
  for (KnownAdapter& adapter : known) adapter.is_gone = true;
  std::map<const DeviceId*, size_t> places;
  for (const SameDevice is_same : signs_of_same_device) {
    for (const DeviceId* device : present) {
      for (size_t at = 0; at < known.size() && !places.contains(device); ++at) {
        if (!known[at].is_gone || !is_same(*device, known[at])) continue;
        known[at].is_gone = false;
        known[at].name = device->name;
        places[device] = at;
      }
    }
  }
  return places;
}

}  // namespace

void LastRun::add(const Inventory& inventory, const std::string& this_boot, UnixTime now) {
  if (std::exchange(boot_id, this_boot) != this_boot) {
    for (KnownAdapter& adapter : adapters) {
      for (auto& [number, port] : adapter.ports) port = {port.best_rate};
    }
  }
  const auto places = match_devices(adapters, inventory);
  for (const Adapter& adapter : inventory.adapters) {
    const DeviceId& device = adapter;
    KnownAdapter& known = places.contains(&device) ? adapters[places.at(&device)] : adapters.emplace_back();
    // Of a card that was replaced, all that still holds is which ports are cabled.
    if (known.guid != adapter.guid) {
      for (auto& [number, port] : known.ports) port = {};
    }
    static_cast<DeviceId&>(known) = device;
    for (const HostPort& port : adapter.ports) {
      if (port.active()) add_port(known.ports[port.name.number], port, now);
    }
  }
}

const KnownPort* LastRun::find(const PortName& port) const {
  for (const KnownAdapter& adapter : adapters) {
    if (adapter.is_gone || adapter.name != port.device) continue;
    if (const auto found = adapter.ports.find(port.number); found != adapter.ports.end()) return &found->second;
  }
  return nullptr;
}

}  // namespace ibx::host
