#include "model/chassis.h"

#include <algorithm>

#include "base/text.h"

namespace ibx {
namespace {

constexpr uint32_t vendor_mellanox = 0x2c9, vendor_cisco = 0x5ad, vendor_silverstorm = 0x66a;
constexpr uint16_t device_infiniscale_iv = 0xbd36;
constexpr unsigned spine_slots = 18, line_slots = 36, external_ports = 18;

Guid chassis_guid(const Node& node) {
  constexpr uint64_t slot_byte = 0xff000000;  // these vendors put the slot into the system image GUID
  const uint32_t vendor = node.info.get(NodeInfo::vendor_id);
  const Guid system = node.info.get(NodeInfo::system_guid);
  return vendor == vendor_cisco || vendor == vendor_silverstorm ? Guid{raw(system) & ~slot_byte} : system;
}

}  // namespace

std::optional<ManagedName> parse_managed_name(std::string_view description) {
  constexpr std::string_view mark = "MF0;";
  const size_t colon = description.find(':');
  if (!description.starts_with(mark) || colon == std::string_view::npos) return std::nullopt;
  const auto parts = split(description.substr(colon + 1), '/');
  if (parts.size() < 2 || parts.size() > 3 || !parts.back().starts_with('U')) return std::nullopt;
  const auto slot = parts.size() == 3 ? parts[1].substr(0, parts[1].find(':')) : std::string_view();
  return ManagedName{description.substr(mark.size(), colon - mark.size()), parts[0], slot, parts.back()};
}

std::optional<DirectorBoard> director_board(const Node& node) {
  if (node.info.get(NodeInfo::device_id) != device_infiniscale_iv) return std::nullopt;
  if (!node.is_switch() || node.info.get(NodeInfo::vendor_id) != vendor_mellanox) return std::nullopt;
  const auto name = parse_managed_name(node.description.text());
  if (!name || !(name->slot.starts_with('S') || name->slot.starts_with('L'))) return std::nullopt;
  const bool is_spine = name->slot.starts_with('S');
  const unsigned slot = parse_number<uint8_t>(name->slot.substr(1), 10).value_or(0);
  if (slot == 0 || slot > (is_spine ? spine_slots : line_slots)) return std::nullopt;
  const unsigned chip = parse_number<uint8_t>(name->unit.substr(1), 10).value_or(0);
  return DirectorBoard{is_spine, slot, chip, printable_ascii(name->model)};
}

bool is_external_port(const Node& node, PortNumber port) {
  const auto board = port <= external_ports ? director_board(node) : std::nullopt;
  return board && !board->is_spine;
}

std::vector<Chassis> find_chassis(const Graph& graph) {
  std::vector<Chassis> all;
  std::unordered_map<Guid, size_t> places;
  for (NodeIndex index = graph.size(); index-- > 0;) {
    const Guid guid = chassis_guid(graph.node(index));
    if (guid == Guid{}) continue;
    const auto [place, is_new] = places.emplace(guid, all.size());
    if (is_new) all.push_back({guid, {}});
    all[place->second].members.push_back(index);
  }
  std::erase_if(all, [](const Chassis& chassis) { return chassis.members.size() < 2; });
  for (Chassis& chassis : all) std::ranges::reverse(chassis.members);
  return all;
}

}  // namespace ibx
