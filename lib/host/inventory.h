// What sysfs says of a host's InfiniBand adapters.
#pragma once

#include <set>

#include "check/finding.h"
#include "check/thresholds.h"
#include "host/counters.h"
#include "host/pci.h"
#include "port/device_files.h"

namespace ibx::host {

struct DeviceId {
  std::string name;
  std::string pci_address;  // empty if it has none
  Guid guid{};
};

struct IpoibInterface {
  std::string name;
  bool is_child = false;    // of another, for one partition
  bool is_enabled = false;  // by `ip link set up`
  bool is_up = false;
};

// The counters, interfaces and P_Keys are read only if it is Active.
struct HostPort : LocalPort {
  bool has_been_up = false;  // since its driver started
  ForEachCounter<uint64_t> counters;
  std::vector<IpoibInterface> interfaces;
  std::optional<std::set<uint16_t>> partitions;  // only of compute ports, and only if there are several

  [[nodiscard]] bool has_ipoib_up() const;
  [[nodiscard]] bool shares_subnet_with(const HostPort& other) const {
    return sm_lid == other.sm_lid && gid.prefix == other.gid.prefix;
  }
};

struct Adapter : DeviceId {
  DeviceModel model;
  std::vector<HostPort> ports;  // its InfiniBand ports
  std::vector<PcieLink> pcie;   // from the adapter upwards
  std::set<std::string> lacks;  // the kinds of device file that it should have and has not: "umad", "uverbs"

  [[nodiscard]] bool is_like(const Adapter& other) const {
    return model.board_id == other.model.board_id && model.model == other.model.model;
  }
};

// A device that is there, and is not judged.
struct OtherDevice : DeviceId {
  std::string_view reason;
};

struct ActivePort {
  const Adapter* adapter;
  const HostPort* port;
};

struct Inventory {
  std::string host_name;
  std::vector<Adapter> adapters;
  std::vector<OtherDevice> others;
  std::vector<IdleFunction> without_driver;
  size_t unread_ports = 0;
  std::vector<check::Gap> gaps;

  [[nodiscard]] std::vector<ActivePort> active_ports() const;
};

struct InventoryOptions {
  std::optional<std::string> sysfs;   // none for this system's own, whose /dev is then looked at too
  std::vector<std::string> excluded;  // globs of names and PCI addresses

  [[nodiscard]] std::string root() const { return sysfs.value_or("/sys"); }
  [[nodiscard]] bool excludes(const DeviceId& device) const;
};

// Without its domain.
std::string own_host_name();

// Counters whose threshold is off are not read.
Inventory take_inventory(const InventoryOptions& options, const check::Thresholds& thresholds);

}  // namespace ibx::host
