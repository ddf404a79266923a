#include "port/device_files.h"

#include <algorithm>
#include <array>

#include "base/file.h"
#include "base/text.h"

namespace ibx {
namespace {

std::string in_sysfs_groups(uint64_t value) {
  return fmt::format("{:04x}:{:04x}:{:04x}:{:04x}", value >> 48, value >> 32 & 0xffff, value >> 16 & 0xffff,
                     value & 0xffff);
}

std::string below_device(PortNumber port, std::string_view file) { return fmt::format("ports/{}/{}", port, file); }

}  // namespace

Result<std::string> read_sysfs_file(const std::string& path) {
  constexpr size_t page_size = 4096;  // sysfs gives a text file whole, in one read of at most a page
  return std::string(trim(IBX_TRY(read_beginning(path, page_size))));
}

void DeviceFiles::add_simulated(const LocalPort& port) {
  constexpr std::array states{"NOP", "DOWN", "INIT", "ARMED", "ACTIVE"};
  const auto of_port = [&port](std::string_view file) { return below_device(port.name.number, file); };
  Simulated& device = simulated_[port.name.device];
  device.port = port.name.number;
  device.files = {
      {"node_type", port.name.number == 0 ? "2: switch" : "1: CA"},
      {"hca_type", "simulated"},
      {"node_guid", in_sysfs_groups(raw(port.node_guid))},
      {"sys_image_guid", in_sysfs_groups(raw(port.node_guid))},
      {of_port("state"), fmt::format("{}: {}", raw(port.state), states.at(raw(port.state)))},
      {of_port("phys_state"), fmt::format("{}: {}", raw(port.physical_state), to_string(port.physical_state))},
      {of_port("rate"), fmt::format("{:g} Gb/sec ({}X {})", port.rate.nominal_mbps() / 1000.0, port.rate.lanes,
                                    to_string(port.rate.speed))},
      {of_port("lid"), fmt::format("{:#x}", raw(port.lid))},
      {of_port("lid_mask_count"), std::to_string(port.lmc)},
      {of_port("sm_lid"), fmt::format("{:#x}", raw(port.sm_lid))},
      {of_port("cap_mask"), fmt::format("{:#010x}", port.capability_mask)},
      {of_port("gids/0"), in_sysfs_groups(port.gid.prefix) + ":" + in_sysfs_groups(raw(port.gid.guid))},
      {of_port("link_layer"), "InfiniBand"},
  };
}

std::vector<std::string> DeviceFiles::devices() const { return list_folder(folder_); }

bool DeviceFiles::has(const std::string& device) const { return std::ranges::count(devices(), device) != 0; }

bool DeviceFiles::has(const PortName& port, const std::string& file) const {
  return path_exists(folder_ + port.device + "/" + below_device(port.number, file));
}

std::vector<PortNumber> DeviceFiles::ports(const std::string& device) const {
  if (const auto found = simulated_.find(device); found != simulated_.end()) return {found->second.port};
  std::vector<PortNumber> numbers;
  for (const std::string& entry : list_folder(folder_ + device + "/ports")) {
    if (const auto port = parse_number<PortNumber>(entry, 10)) numbers.push_back(*port);
  }
  std::ranges::sort(numbers);
  return numbers;
}

Result<std::string> DeviceFiles::text(const std::string& device, const std::string& file) const {
  const auto found = simulated_.find(device);
  if (found == simulated_.end()) return read_sysfs_file(folder_ + device + "/" + file);
  if (!found->second.files.contains(file)) return fail("{} has no {}", device, file);
  return found->second.files.at(file);
}

Result<std::string> DeviceFiles::text(const PortName& port, const std::string& file) const {
  return text(port.device, below_device(port.number, file));
}

Result<uint64_t> DeviceFiles::number_in(const std::string& content, const std::string& file) {
  if (const auto value = parse_u64(std::string_view(content).substr(0, content.find(':')))) return *value;
  return fail("its file {} holds '{}', which is not a number", file, content);
}

Result<Guid> DeviceFiles::guid(const std::string& device, const std::string& file) const {
  const std::string content = IBX_TRY(text(device, file));
  if (const auto value = parse_guid(content)) return *value;
  return fail("its file {} holds '{}', which is not a GUID", file, content);
}

Result<Guid> DeviceFiles::port_guid(const PortName& port) const {
  const std::string content = IBX_TRY(text(port, "gids/0"));
  if (const auto gid = parse_gid(content)) return gid->guid;
  return fail("its file gids/0 holds '{}', which is not a GID", content);
}

DeviceModel model_of(const DeviceFiles& files, const std::string& device) {
  const auto fact = [&](const std::string& file) {
    const std::string content = files.text(device, file).value_or("");
    return content.empty() ? std::nullopt : std::optional(content);
  };
  return {fact("fw_ver"), fact("hca_type"), fact("board_id")};
}

}  // namespace ibx
