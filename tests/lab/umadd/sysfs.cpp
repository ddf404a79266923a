#include "sysfs.h"

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <utility>

namespace umadd {
namespace {

std::string in_groups(uint64_t guid) {
  return fmt::format("{:04x}:{:04x}:{:04x}:{:04x}", guid >> 48, guid >> 32 & 0xffff, guid >> 16 & 0xffff,
                     guid & 0xffff);
}

std::string rate_of(const IbsimClient::Block& info) {
  static const std::map<int, int> lanes = {{1, 1}, {2, 4}, {4, 8}, {8, 12}, {16, 2}};
  static const std::map<int, std::pair<const char*, double>> speeds = {
      {1, {"SDR", 2.5}}, {2, {"DDR", 5}}, {4, {"QDR", 10}}, {16, {"FDR", 14}}, {32, {"EDR", 25}}, {64, {"HDR", 50}}};
  const int extended_speed = info[62] & 0xf0;
  const auto width = lanes.find(info[31]);
  const auto speed = speeds.find(extended_speed != 0 ? extended_speed : info[35] >> 4);
  if (width == lanes.end() || speed == speeds.end()) return "10 Gb/sec (4X SDR)";
  const auto [name, lane_rate] = speed->second;
  return fmt::format("{:g} Gb/sec ({}X {})", width->second * lane_rate, width->second, name);
}

}  // namespace

Sysfs::Sysfs(std::string class_folder) : folder_(std::move(class_folder)) {
  publish("infiniband_mad/abi_version", "5");
}

void Sysfs::show(const Port& port, size_t index) {
  if (port.is_removed()) {
    withdraw("infiniband/" + port.spec().device + "/");
    for (const char* kind : {"umad", "issm"}) withdraw(fmt::format("infiniband_mad/{}{}/", kind, index));
    return;
  }
  show_device(port);
  show_port(port);
  for (const char* kind : {"umad", "issm"}) {
    publish(fmt::format("infiniband_mad/{}{}/ibdev", kind, index), port.spec().device);
    publish(fmt::format("infiniband_mad/{}{}/port", kind, index), std::to_string(port.spec().number));
  }
}

void Sysfs::show_device(const Port& port) {
  const std::string folder = "infiniband/" + port.spec().device + "/";
  publish(folder + "node_type", "1: CA");
  publish(folder + "node_desc", port.description());
  publish(folder + "fw_ver", "1.0.0");
  publish(folder + "hw_rev", "0x0");
  publish(folder + "hca_type", "ibsim");
  publish(folder + "node_guid", in_groups(port.device_guid()));
  publish(folder + "sys_image_guid", in_groups(port.device_guid()));
}

void Sysfs::show_port(const Port& port) {
  constexpr std::array states{"NOP", "DOWN", "INIT", "ARMED", "ACTIVE"};
  constexpr unsigned link_up = 5;
  const std::string folder = fmt::format("infiniband/{}/ports/{}/", port.spec().device, port.spec().number);
  const auto& info = port.info();
  const size_t state = info[32] & 15U;
  const unsigned physical = info[33] >> 4;
  publish(folder + "lid", fmt::format("{:#x}", port.lid()));
  publish(folder + "lid_mask_count", std::to_string(port.lmc()));
  publish(folder + "sm_lid", fmt::format("{:#x}", get_big_endian(&info[18], 2)));
  publish(folder + "sm_sl", std::to_string(info[36] & 15U));
  publish(folder + "state", fmt::format("{}: {}", state, states[std::min(state, states.size() - 1)]));
  publish(folder + "phys_state", fmt::format("{}: {}", physical, physical == link_up ? "LinkUp" : "Polling"));
  publish(folder + "rate", rate_of(info));
  publish(folder + "cap_mask", fmt::format("{:#010x}", get_big_endian(&info[20], 4)));
  publish(folder + "link_layer", "InfiniBand");
  publish(folder + "gids/0", in_groups(get_big_endian(&info[8], 8)) + ":" + in_groups(port.port_guid()));
  for (size_t i = 0; i < port.pkeys().size(); ++i) {
    publish(fmt::format("{}pkeys/{}", folder, i), fmt::format("{:#06x}", port.pkeys()[i]));
  }
}

void Sysfs::withdraw(const std::string& folder) {
  std::erase_if(published_, [&](const auto& entry) { return entry.first.starts_with(folder); });
  std::filesystem::remove_all(folder_ + "/" + folder);
}

// Writes only what changed, so that a value that a test puts there stays.
void Sysfs::publish(const std::string& name, const std::string& value) {
  if (std::exchange(published_[name], value) == value) return;
  const std::filesystem::path path = folder_ + "/" + name;
  const std::filesystem::path draft = folder_ + "/.new";
  create_directories(path.parent_path());
  std::ofstream(draft) << value << '\n';
  rename(draft, path);
}

}  // namespace umadd
