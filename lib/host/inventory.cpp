#include "host/inventory.h"

#include <fnmatch.h>
#include <sys/utsname.h>

#include <algorithm>

#include "base/text.h"
#include "port/local_ports.h"
#include "wire/pkey.h"

namespace ibx::host {
namespace {

using check::Topic;

std::optional<uint64_t> number_in_file(const std::string& path) {
  return parse_u64(read_sysfs_file(path).value_or(""));
}

// The hardware address of an IPoIB interface has 20 bytes, and ends with its port's GUID. Where a saved tree lacks it,
// the interface's type and port number tell.
bool is_ipoib_of(const LocalPort& port, const std::string& interface) {
  constexpr size_t address_digits = 40, guid_digits = 16;
  constexpr uint64_t infiniband_type = 32;  // ARPHRD_INFINIBAND
  std::string address = read_sysfs_file(interface + "/address").value_or("");
  std::erase(address, ':');
  if (address.size() == address_digits)
    return parse_u64(address.substr(address_digits - guid_digits), 16) == raw(port.gid.guid);
  return number_in_file(interface + "/type").value_or(infiniband_type) == infiniband_type &&
         number_in_file(interface + "/dev_port").value_or(0) + 1 == port.name.number;
}

class InventoryReader {
 public:
  InventoryReader(const InventoryOptions& options, const check::Thresholds& thresholds)
      : options_(options), thresholds_(thresholds) {}

  Inventory read() {
    find_devices();
    find_idle_functions();
    for (Adapter& adapter : inventory_.adapters) {
      adapter.model = model_of(files_, adapter.name);
      read_pcie(adapter);
      read_counters(adapter);
      read_interfaces(adapter);
    }
    find_lacking_device_files();
    read_partitions();
    return std::move(inventory_);
  }

 private:
  void unchecked(Topic topic, std::string message) { inventory_.gaps.push_back({topic, std::move(message)}); }
  [[nodiscard]] std::string parent_of(const std::string& device) const {
    return fmt::format("{}/infiniband/{}/device", class_folder_, device);
  }

  void find_devices() {
    std::vector<std::string> wanted;
    std::map<std::string, DeviceId> undecided;
    for (const std::string& name : files_.devices()) {
      std::error_code no_parent;
      const std::filesystem::path& parent = parents_[name] = std::filesystem::canonical(parent_of(name), no_parent);
      const DeviceId device{name, PciBus::address_of(parent), files_.guid(name, "node_guid").value_or(Guid{})};
      if (options_.excludes(device)) {
        inventory_.others.push_back({device, "excluded"});
      } else if (path_exists(parent_of(name) + "/physfn")) {
        inventory_.others.push_back({device, "virtual function"});
      } else {
        wanted.push_back(name);
        undecided[name] = device;
      }
    }
    const LocalPorts::Listing listing = ports_.list_only(wanted);
    for (const std::string& trouble : listing.broken) unchecked(Topic::states, "a port, since " + trouble);
    inventory_.unread_ports = listing.broken.size();
    std::map<std::string, std::string_view> reasons;
    for (const LocalPort& port : listing.ports) {
      if (port.has_planes && port.smi) reasons[port.smi->device] = "planes of another device";
      if (!port.is_infiniband || port.is_management_bridge) {
        reasons[port.name.device] = port.is_infiniband ? "internal" : "Ethernet";
        continue;
      }
      if (auto device = undecided.extract(port.name.device)) inventory_.adapters.push_back({device.mapped()});
      inventory_.adapters.back().ports.push_back({port, port.active() || ports_.has_been_up(port)});
    }
    for (const auto& [name, device] : undecided) {
      inventory_.others.push_back({device, reasons.contains(name) ? reasons[name] : "unreadable"});
    }
  }

  void find_idle_functions() {
    std::vector<std::string> in_use;
    for (const auto& [name, parent] : parents_) in_use.push_back(PciBus::address_of(parent));
    const auto idle = bus_.idle_functions(in_use);
    if (!idle) {
      // A host whose adapters are not on PCI may have no such bus.
      if (std::ranges::all_of(in_use, &std::string::empty)) return;
      return unchecked(Topic::adapters,
                       fmt::format("for adapters with no driver: {}/bus/pci/devices lists nothing", root_));
    }
    for (const IdleFunction& function : *idle) {
      const DeviceId device{function.address, function.address};
      if (function.is_given_to_guest() || options_.excludes(device)) {
        inventory_.others.push_back({device, function.is_given_to_guest() ? "given to a guest" : "excluded"});
      } else {
        inventory_.without_driver.push_back(function);
      }
    }
  }

  void read_pcie(Adapter& adapter) {
    adapter.pcie = bus_.links_above(parents_[adapter.name]);
    // A link that leads to another bus is no gap: the adapter has no PCIe link.
    std::error_code absent;
    if (parents_[adapter.name].empty() || !std::filesystem::is_symlink(parent_of(adapter.name), absent)) {
      unchecked(Topic::pcie,
                fmt::format("the PCIe link of {}: sysfs does not show where it is on the bus", adapter.name));
    }
    for (const PcieLink& link : adapter.pcie) {
      if (link.current && link.possible) continue;
      unchecked(Topic::pcie, fmt::format("the PCIe link of {} from {} to {}: sysfs does not give its speed and width",
                                         adapter.name, link.upper, link.lower));
    }
  }

  // A failed query can take a minute, and is logged by the kernel. So the first failure ends the device's reading.
  void read_counters(Adapter& adapter) {
    for (HostPort& port : adapter.ports) {
      std::vector<std::string> absent;
      for (size_t i = 0; port.active() && i < host_counters.size(); ++i) {
        const HostCounter& counter = host_counters.at(i);
        if (counter.twin && !thresholds_.of(*counter.twin)) continue;
        const std::string file = fmt::format("{}/{}", counter.folder(), counter.file);
        const Result<uint64_t> value = files_.number(port.name, file);
        if (value) {
          port.counters.at(i) = *value;
        } else if (files_.has(port.name, file)) {
          return unchecked(Topic::counters, fmt::format("the counters of {}: {}", adapter.name, value.error().message));
        } else if (counter.twin) {
          absent.emplace_back(counter.file);
        }
      }
      if (absent.empty()) continue;
      unchecked(Topic::counters,
                fmt::format("the counters of {}: sysfs lacks {}", to_string(port.name), some_of(absent, 2)));
    }
  }

  void read_interfaces(Adapter& adapter) {
    constexpr uint64_t enabled_flag = 1;  // IFF_UP
    const std::string net = parent_of(adapter.name) + "/net/";
    for (const std::string& name : list_folder(net)) {
      const std::string folder = net + name;
      const auto port =
          std::ranges::find_if(adapter.ports, [&](const HostPort& one) { return is_ipoib_of(one, folder); });
      if (port == adapter.ports.end() || !port->active()) continue;
      const Result<std::string> state = read_sysfs_file(folder + "/operstate");
      if (!state) {
        unchecked(Topic::states, fmt::format("the IPoIB interface {}: {}", name, state.error().message));
        continue;
      }
      // An interface that has not changed since it was enabled says "unknown".
      port->interfaces.push_back({name, path_exists(folder + "/parent"),
                                  (number_in_file(folder + "/flags").value_or(enabled_flag) & enabled_flag) != 0,
                                  *state == "up" || *state == "unknown"});
    }
  }

  // The device and port of each that exists. A uverbs file serves a whole device, and has port 0.
  [[nodiscard]] std::vector<PortName> device_files(const std::string& folder, std::string_view kind) const {
    std::vector<PortName> served;
    for (const std::string& entry : list_folder(folder)) {
      if (!entry.starts_with(kind) || (!options_.sysfs && !path_exists("/dev/infiniband/" + entry))) continue;
      const uint64_t port = kind == "umad" ? number_in_file(folder + entry + "/port").value_or(0) : 0;
      served.push_back({read_sysfs_file(folder + entry + "/ibdev").value_or(""), static_cast<PortNumber>(port)});
    }
    return served;
  }

  void find_lacking_device_files() {
    if (inventory_.adapters.empty()) return;
    const std::string verbs = class_folder_ + "/infiniband_verbs/", mad = class_folder_ + "/infiniband_mad/";
    if (!path_exists(verbs) && !path_exists(mad) && !path_exists(root_ + "/devices")) {
      return unchecked(Topic::adapters, fmt::format("the device files: {} has only a part of sysfs", root_));
    }
    const std::vector<PortName> uverbs = device_files(verbs, "uverbs"), umads = device_files(mad, "umad");
    for (Adapter& adapter : inventory_.adapters) {
      if (std::ranges::count(uverbs, PortName{adapter.name, 0}) == 0) adapter.lacks.insert("uverbs");
      for (const HostPort& port : adapter.ports) {
        if (std::ranges::count(umads, port.name) == 0) adapter.lacks.insert("umad");
      }
    }
  }

  // The compute ports are those like the fastest port, on its subnet. Of equally fast kinds, the commonest counts.
  void read_partitions() {
    const std::vector<ActivePort> active = inventory_.active_ports();
    std::set<const HostPort*> compute;
    std::pair<unsigned, size_t> best;
    for (const auto& [adapter, port] : active) {
      std::set<const HostPort*> group;
      for (const ActivePort& other : active) {
        if (other.adapter->is_like(*adapter) && other.port->shares_subnet_with(*port)) group.insert(other.port);
      }
      const std::pair rank(port->rate.nominal_mbps(), group.size());
      if (rank > best) std::tie(best, compute) = std::tie(rank, group);
    }
    if (compute.size() < 2) return;
    for (Adapter& adapter : inventory_.adapters) {
      for (HostPort& port : adapter.ports) {
        if (compute.contains(&port)) read_partitions(port);
      }
    }
  }

  void read_partitions(HostPort& port) {
    const std::vector<uint16_t> table = ports_.read_pkeys(port.name);
    if (table.empty() || files_.has(port.name, fmt::format("pkeys/{}", table.size()))) {
      return unchecked(Topic::partitions,
                       fmt::format("the P_Keys of {}: pkeys/{} cannot be read", to_string(port.name), table.size()));
    }
    std::set<uint16_t>& partitions = port.partitions.emplace(table.begin(), table.end());
    std::erase_if(partitions, [](uint16_t pkey) { return partition_of(pkey) == 0; });
  }

  const InventoryOptions& options_;
  const check::Thresholds& thresholds_;
  const std::string root_ = options_.root(), class_folder_ = root_ + "/class";
  const DeviceFiles files_{class_folder_};
  const LocalPorts ports_{class_folder_};
  PciBus bus_{root_};
  std::map<std::string, std::filesystem::path> parents_;  // of each RDMA device; empty if it has none
  Inventory inventory_{own_host_name()};
};

}  // namespace

bool HostPort::has_ipoib_up() const { return std::ranges::any_of(interfaces, &IpoibInterface::is_up); }

std::vector<ActivePort> Inventory::active_ports() const {
  std::vector<ActivePort> active;
  for (const Adapter& adapter : adapters) {
    for (const HostPort& port : adapter.ports) {
      if (port.active()) active.push_back({&adapter, &port});
    }
  }
  return active;
}

bool InventoryOptions::excludes(const DeviceId& device) const {
  return std::ranges::any_of(excluded, [&](const std::string& glob) {
    return fnmatch(glob.c_str(), device.name.c_str(), 0) == 0 ||
           fnmatch(glob.c_str(), device.pci_address.c_str(), 0) == 0;
  });
}

std::string own_host_name() {
  utsname system{};
  uname(&system);
  const std::string name = system.nodename;
  return name.substr(0, name.find('.'));
}

Inventory take_inventory(const InventoryOptions& options, const check::Thresholds& thresholds) {
  return InventoryReader(options, thresholds).read();
}

}  // namespace ibx::host
