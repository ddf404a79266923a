// libibumad reads the same files, but fails a whole device for a port numbered 10 or more, cuts long names,
// and remembers for ever that ib_umad was not loaded.
#include "port/local_ports.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <map>
#include <set>

#include "base/file.h"
#include "base/text.h"
#include "port/device_files.h"
#include "wire/pkey.h"

namespace ibx {
namespace {

// "0x1f", or the number before the colon in "4: ACTIVE".
template <typename Number>
Result<Number> read_number_file(const std::string& path) {
  const std::string text = IBX_TRY(read_sysfs_file(path));
  if (const auto number = parse_number<Number>(std::string_view(text).substr(0, text.find(':')))) return *number;
  return fail("{} holds '{}', which is not a number", path, text);
}

// "100 Gb/sec (4X EDR)"; older kernels leave out "SDR".
LinkRate parse_sysfs_rate(std::string_view text) {
  const size_t open = text.find('(');
  if (open == std::string_view::npos || !text.ends_with(')')) return {};
  const std::string inside(text.substr(open + 1, text.size() - open - 2));
  return parse_link_rate(inside.ends_with('X') ? inside + "SDR" : inside).value_or(LinkRate());
}

// mlx5_2 comes before mlx5_10.
bool in_name_order(const LocalPort& a, const LocalPort& b) {
  const int order = strverscmp(a.name.device.c_str(), b.name.device.c_str());
  return order != 0 ? order < 0 : a.name.number < b.name.number;
}

bool lacks_qp0(const LocalPort& port) { return (port.capability_mask & port_capability::sm_disabled) != 0; }

// A planarized adapter takes SMPs on a separate device, which has a port for each plane, all with one port GUID.
void fold_smi_devices(std::vector<LocalPort>& ports) {
  std::vector<PortName> folded;
  for (LocalPort& main : ports) {
    if (!main.is_infiniband || !lacks_qp0(main) || main.gid.guid == Guid{}) continue;
    bool found_up = false;
    for (const LocalPort& plane : ports) {
      if (!plane.is_infiniband || lacks_qp0(plane) || plane.gid.guid != main.gid.guid) continue;
      if (!main.smi || (plane.link_up() && !found_up)) main.smi = plane.name;
      main.has_planes = true;
      found_up = found_up || plane.link_up();
      folded.push_back(plane.name);
    }
  }
  std::erase_if(ports, [&](const LocalPort& port) { return std::count(folded.begin(), folded.end(), port.name) > 0; });
}

}  // namespace

std::string LocalPorts::port_folder(const PortName& name) const {
  return fmt::format("{}/infiniband/{}/ports/{}/", class_folder_, name.device, name.number);
}

std::vector<PortNumber> LocalPorts::port_numbers(const std::string& device) const {
  std::vector<PortNumber> numbers;
  for (const std::string& entry : list_folder(fmt::format("{}/infiniband/{}/ports", class_folder_, device))) {
    if (const auto number = parse_number<PortNumber>(entry, 10)) numbers.push_back(*number);
  }
  return numbers;
}

// The kernel answers this one from its cache.
Gid LocalPorts::read_gid(const PortName& name) const {
  return parse_gid(read_sysfs_file(port_folder(name) + "gids/0").value_or("")).value_or(Gid());
}

std::vector<std::string> LocalPorts::devices_to_read(std::string_view wanted) const {
  std::vector<std::string> devices = device_names();
  if (std::find(devices.begin(), devices.end(), wanted) == devices.end()) return devices;
  const auto port_guids = [this](const std::string& device) {
    std::vector<Guid> guids;
    for (const PortNumber number : port_numbers(device)) guids.push_back(read_gid({device, number}).guid);
    std::erase(guids, Guid{});
    return guids;
  };
  const std::vector<Guid> own = port_guids(std::string(wanted));
  std::erase_if(devices, [&](const std::string& device) {
    if (device == wanted) return false;
    const std::vector<Guid> other = port_guids(device);
    return std::find_first_of(own.begin(), own.end(), other.begin(), other.end()) == own.end();
  });
  return devices;
}

Result<LocalPort> LocalPorts::read(const PortName& name) const {
  const std::string folder = port_folder(name);
  LocalPort port{.name = name};
  // Adapters such as Amazon's EFA say "Unknown". They have no subnet either.
  const std::string link_layer = read_sysfs_file(folder + "link_layer").value_or("InfiniBand");
  port.is_infiniband = link_layer == "InfiniBand" || link_layer == "IB";
  port.state = PortState{IBX_TRY(read_number_file<uint8_t>(folder + "state"))};
  // 5 is ACTIVE_DEFER: active, and recovering from an error.
  port.state = std::min(port.state, PortState::active);
  port.physical_state = PhysicalState{read_number_file<uint8_t>(folder + "phys_state").value_or(0)};
  port.rate = parse_sysfs_rate(read_sysfs_file(folder + "rate").value_or(""));
  port.node_guid = parse_guid(read_sysfs_file(folder + "../../node_guid").value_or("")).value_or(Guid{});
  port.gid = read_gid(name);
  if (!port.is_infiniband) return port;
  port.lid = Lid{IBX_TRY(read_number_file<uint16_t>(folder + "lid"))};
  port.lmc = IBX_TRY(read_number_file<uint8_t>(folder + "lid_mask_count"));
  port.sm_lid = Lid{IBX_TRY(read_number_file<uint16_t>(folder + "sm_lid"))};
  port.sm_sl = IBX_TRY(read_number_file<uint8_t>(folder + "sm_sl"));
  port.capability_mask = IBX_TRY(read_number_file<uint32_t>(folder + "cap_mask"));
  if (!lacks_qp0(port)) port.smi = name;
  return port;
}

// An HGX board's management bridge is marked in its vital product data (VPD), though not on every PCI function, so the
// whole slot is marked. Only root may read VPD. For other users the bridge is recognised by its board id, or by having
// four InfiniBand functions, which no ordinary adapter has.
void LocalPorts::mark_management_bridges(std::vector<LocalPort>& ports) const {
  constexpr std::string_view b200_bridge = "MT_0000001121", b300_bridge = "NVD0000000079";
  constexpr size_t functions_of_a_bridge = 4;
  const auto pci_folder = [this](const LocalPort& port) {
    return fmt::format("{}/infiniband/{}/device", class_folder_, port.name.device);
  };
  // ".../0000:05:00.2" without its function.
  const auto slot_of = [&](const LocalPort& port) {
    std::error_code absent;
    std::filesystem::path function = std::filesystem::canonical(pci_folder(port), absent);
    return absent ? port.name.device : function.replace_extension().string();
  };
  std::map<std::string, std::string> slots;  // by device
  for (const LocalPort& port : ports) slots[port.name.device] = slot_of(port);
  std::set<std::string> bridge_slots;
  std::map<std::string, std::set<std::string>> unread_by_slot;
  for (const LocalPort& port : ports) {
    const std::string& slot = slots[port.name.device];
    if (!port.is_infiniband || bridge_slots.contains(slot)) continue;
    const std::string board = read_sysfs_file(port_folder(port.name) + "../../board_id").value_or("");
    const Result<std::string> product_data = read_file(pci_folder(port) + "/vpd", mebibyte);
    std::set<std::string>& unread = unread_by_slot[slot];
    if (!product_data && path_exists(pci_folder(port) + "/vpd") && !path_exists(pci_folder(port) + "/physfn")) {
      unread.insert(port.name.device);
    }
    if (product_data.value_or("").find("SMDL=SW_MNG") != std::string::npos || board == b200_bridge ||
        board == b300_bridge || unread.size() == functions_of_a_bridge) {
      bridge_slots.insert(slot);
    }
  }
  for (LocalPort& port : ports) port.is_management_bridge = bridge_slots.contains(slots[port.name.device]);
}

LocalPorts::Listing LocalPorts::list(std::string_view device) const { return list_only(devices_to_read(device)); }

LocalPorts::Listing LocalPorts::list_only(const std::vector<std::string>& devices) const {
  Listing listing;
  for (const std::string& name : devices) {
    const std::vector<PortNumber> numbers = port_numbers(name);
    if (numbers.empty()) listing.broken.push_back(fmt::format("{} is broken: it shows no ports", name));
    for (const PortNumber number : numbers) {
      Result<LocalPort> port = read({name, number});
      if (!port) {
        listing.broken.push_back(fmt::format("{}:{} is broken: {}", name, number, port.error().message));
        continue;
      }
      port->device_port_count = *std::max_element(numbers.begin(), numbers.end());
      listing.ports.push_back(*std::move(port));
    }
  }
  std::sort(listing.ports.begin(), listing.ports.end(), in_name_order);
  fold_smi_devices(listing.ports);
  mark_management_bridges(listing.ports);
  return listing;
}

Result<LocalPort> LocalPorts::reread(const LocalPort& port) const {
  LocalPort fresh = IBX_TRY(read(port.name));
  fresh.smi = port.smi;
  fresh.has_planes = port.has_planes;
  fresh.is_management_bridge = port.is_management_bridge;
  fresh.chosen_pkey_index = port.chosen_pkey_index;
  fresh.device_port_count = port.device_port_count;
  fresh.pkeys = port.pkeys;
  return fresh;
}

bool LocalPorts::looks_the_same(const LocalPort& port) const {
  const auto holds = [folder = port_folder(port.name)](const std::string& file, uint16_t value) {
    return read_number_file<uint16_t>(folder + file) == value;
  };
  // A new partition would appear in the first free entry.
  const auto free =
      std::find_if(port.pkeys.begin(), port.pkeys.end(), [](uint16_t pkey) { return partition_of(pkey) == 0; });
  return holds("state", raw(port.state)) && holds("lid", raw(port.lid)) && holds("sm_lid", raw(port.sm_lid)) &&
         read_gid(port.name) == port.gid &&
         (free == port.pkeys.end() || holds(fmt::format("pkeys/{}", free - port.pkeys.begin()), *free));
}

// Some adapters keep their LIDs after the link goes down, and all keep their counters. Counters prove nothing while the
// link is up: a port in Init counts SMPs even if no subnet manager has ever set it up.
bool LocalPorts::has_been_up(const LocalPort& port) const {
  if (is_unicast(port.lid) || is_unicast(port.sm_lid)) return true;
  const auto has_counted = [&](const char* counter) {
    return read_number_file<uint64_t>(port_folder(port.name) + "counters/" + counter).value_or(0) != 0;
  };
  return !port.link_up() && (has_counted("link_downed") || has_counted("port_rcv_packets"));
}

std::vector<std::string> LocalPorts::device_names() const { return list_folder(class_folder_ + "/infiniband"); }

std::vector<uint16_t> LocalPorts::read_pkeys(const PortName& name) const {
  std::vector<uint16_t> pkeys;
  while (const auto pkey = read_number_file<uint16_t>(fmt::format("{}pkeys/{}", port_folder(name), pkeys.size()))) {
    pkeys.push_back(*pkey);
  }
  return pkeys;
}

Result<std::string> LocalPorts::umad_path(const PortName& name) const {
  constexpr unsigned known_abi = 5;
  const std::string folder = class_folder_ + "/infiniband_mad/";
  const auto abi = read_number_file<unsigned>(folder + "abi_version");
  if (!abi) return fail("{}: the kernel module ib_umad is not loaded; run 'modprobe ib_umad'", to_string(name));
  if (*abi != known_abi) return fail("{}: ib_umad has ABI version {}, not {}", to_string(name), *abi, known_abi);
  for (const std::string& entry : list_folder(folder)) {
    if (entry.starts_with("umad") && read_sysfs_file(folder + entry + "/ibdev") == name.device &&
        read_number_file<PortNumber>(folder + entry + "/port") == name.number) {
      return "/dev/infiniband/" + entry;
    }
  }
  return fail("{} has no umad device; in a container, pass in /dev/infiniband and its sysfs entries", to_string(name));
}

}  // namespace ibx
