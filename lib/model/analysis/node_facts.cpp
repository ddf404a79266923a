#include "model/analysis/node_facts.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "model/analysis/cable_facts.h"

namespace ibx {
namespace {

using nvidia::GeneralInfo;

std::string chip_name(uint16_t device_id) {
  static constexpr auto chips = std::to_array<std::pair<uint16_t, std::string_view>>({
      {0x1003, "ConnectX-3"},
      {0x1007, "ConnectX-3 Pro"},
      {0x1011, "Connect-IB"},
      {0x1013, "ConnectX-4"},
      {0x1017, "ConnectX-5"},
      {0x1019, "ConnectX-5 Ex"},
      {0x101b, "ConnectX-6"},
      {0x1021, "ConnectX-7"},
      {0x1023, "ConnectX-8"},
      {0xa2d6, "BlueField-2"},
      {0xa2dc, "BlueField-3"},
      {0xc738, "SwitchX"},
      {0xcb20, "Switch-IB"},
      {0xcf08, "Switch-IB 2"},
      {0xd2f0, "Quantum"},
      {0xd2f2, "Quantum-2"},
      {0xd2f4, "Quantum-3"},
  });
  for (const auto& [id, name] : chips) {
    if (id == device_id) return std::string(name);
  }
  return fmt::format("device {:#06x}", device_id);
}

std::string firmware_in(const GeneralInfo& info) {
  std::array<uint32_t, 3> version{info.get(GeneralInfo::major), info.get(GeneralInfo::minor),
                                  info.get(GeneralInfo::sub_minor)};
  constexpr std::array<uint32_t, 3> none{};
  if (version == none) {
    version = {info.get(GeneralInfo::old_major), info.get(GeneralInfo::old_minor),
               info.get(GeneralInfo::old_sub_minor)};
  }
  return version == none ? "" : fmt::format("{}.{}.{}", version[0], version[1], version[2]);
}

std::vector<Fan> fans_in(const SwitchSensors& sensors) {
  using nvidia::FanAlarms;
  using nvidia::FanSpeed;
  const FanAlarms alarms = sensors.fan_alarms.value_or(FanAlarms());
  std::vector<Fan> fans;
  for (const FanSpeed& speed : sensors.fans) {
    const unsigned number = speed.get(FanSpeed::tachometer);
    fans.push_back({number, speed.get(FanSpeed::rpm), (alarms.get(FanAlarms::too_slow) >> number & 1) != 0,
                    (alarms.get(FanAlarms::too_fast) >> number & 1) != 0});
  }
  // Where no fan has a speed, the switch does not report them.
  if (std::ranges::all_of(fans, [](const Fan& fan) { return fan.rpm == 0U; })) {
    for (Fan& fan : fans) fan.rpm.reset();
  }
  return fans;
}

std::vector<PowerSupply> supplies_in(const nvidia::PowerSupplies& both) {
  using nvidia::PowerSupplies;
  using Supply = PowerSupplies::Supply;
  const auto state = [](uint8_t value, uint8_t good) { return value == good ? "OK" : fmt::format("{:#x}", value); };
  std::vector<PowerSupply> supplies;
  if (both == PowerSupplies()) return supplies;
  for (const auto* field : {&PowerSupplies::first, &PowerSupplies::second}) {
    const Supply read = Supply::from(both.get_bytes(*field));
    const uint8_t fan = read.get(Supply::fan);
    const uint32_t watts = read.get(Supply::watts);
    supplies.push_back({static_cast<unsigned>(supplies.size()), state(read.get(Supply::presence), Supply::present),
                        state(read.get(Supply::dc), Supply::dc_good),
                        fan == Supply::fan_not_reported ? "" : state(fan, Supply::fan_good),
                        watts == 0 ? std::nullopt : std::optional(watts)});
  }
  return supplies;
}

void add_sensors(NodeFacts& facts, const SwitchSensors& sensors) {
  if (const auto& system = sensors.system) {
    facts.product = padded_text(system->get_bytes(nvidia::SystemInfo::product));
    facts.part = padded_text(system->get_bytes(nvidia::SystemInfo::part));
    facts.serial = padded_text(system->get_bytes(nvidia::SystemInfo::serial));
  }
  if (const auto& temperature = sensors.temperature) {
    const auto celsius = [](int16_t eighths) { return eighths == 0 ? std::nullopt : std::optional(eighths / 8.0); };
    facts.celsius = celsius(temperature->get(nvidia::Temperature::now));
    facts.warning_celsius = celsius(temperature->get(nvidia::Temperature::warning_level));
  }
  facts.fans = fans_in(sensors);
  facts.fans_judged = sensors.fan_alarms && !facts.fans.empty();
  if (sensors.supplies) facts.supplies = supplies_in(*sensors.supplies);
}

}  // namespace

std::optional<NodeFacts> node_facts_of(const Snapshot& snapshot, NodeIndex node) {
  const NodeHardware* read = snapshot.hardware ? snapshot.hardware->find(node) : nullptr;
  if (read == nullptr || !read->info) return std::nullopt;
  const GeneralInfo& info = *read->info;
  const uint16_t device_id = snapshot.graph().node(node).info.get(NodeInfo::device_id);
  NodeFacts facts{node, chip_name(device_id != 0 ? device_id : info.get(GeneralInfo::device_id)), firmware_in(info),
                  padded_text(info.get_bytes(GeneralInfo::psid))};
  if (const uint32_t uptime = info.get(GeneralInfo::uptime); uptime != 0) facts.uptime_seconds = uptime;
  add_sensors(facts, read->sensors);
  return facts;
}

std::vector<NodeFacts> all_node_facts(const Snapshot& snapshot) {
  std::vector<NodeFacts> all;
  for (NodeIndex node = 0; node < snapshot.graph().size(); ++node) {
    if (auto facts = node_facts_of(snapshot, node)) all.push_back(*std::move(facts));
  }
  return all;
}

std::vector<FirmwareGroup> firmware_groups(const Graph& graph, std::span<const NodeFacts> nodes) {
  // Switches first.
  std::map<std::tuple<bool, std::string, std::string>, std::map<std::string, std::vector<NodeIndex>>> sorted;
  for (const NodeFacts& facts : nodes) {
    if (facts.firmware.empty()) continue;
    sorted[{!graph.node(facts.node).is_switch(), facts.model, facts.psid}][facts.firmware].push_back(facts.node);
  }
  std::vector<FirmwareGroup> groups;
  for (auto& [key, versions] : sorted) {
    FirmwareGroup group{std::get<1>(key), std::get<2>(key)};
    for (auto& [firmware, running] : versions) group.versions.push_back({firmware, std::move(running)});
    std::ranges::stable_sort(group.versions, std::greater(), [](const auto& version) { return version.nodes.size(); });
    groups.push_back(std::move(group));
  }
  return groups;
}

std::string uptime_text(double seconds) {
  constexpr uint64_t minute = 60, hour = 60 * minute, day = 24 * hour;
  const auto whole = static_cast<uint64_t>(seconds);
  if (whole >= day) return fmt::format("{}d {}h", whole / day, whole % day / hour);
  if (whole >= hour) return fmt::format("{}h {}m", whole / hour, whole % hour / minute);
  return whole >= minute ? fmt::format("{}m {}s", whole / minute, whole % minute) : fmt::format("{}s", whole);
}

}  // namespace ibx
