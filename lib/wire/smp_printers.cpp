#include "wire/smp_printers.h"

#include <fmt/format.h>

#include <bit>

namespace ibx {
namespace {

// Indexed by value or by bit; null where there is no word.
using Words = std::span<const char* const>;

constexpr std::array width_words{"1X", "4X", "8X", "12X", "2X"};
constexpr std::array speed_words{"2.5 Gbps", "5.0 Gbps", "10.0 Gbps"};
constexpr std::array extended_speed_words{"14.0625 Gbps", "25.78125 Gbps", "53.125 Gbps", "106.25 Gbps"};
constexpr std::array extended_speed2_words{"212.5 Gbps"};
constexpr std::array physical_state_words{
    "NoChange", "Sleep", "Polling", "Disabled", "PortConfigurationTraining", "LinkUp", "LinkErrorRecovery", "PhyTest"};

// Scripts look for these, misspelling and all.
constexpr auto capability_words = std::to_array<const char*>({
    nullptr,
    "IsSM",
    "IsNoticeSupported",
    "IsTrapSupported",
    "IsOptionalIPDSupported",
    "IsAutomaticMigrationSupported",
    "IsSLMappingSupported",
    "IsMKeyNVRAM",
    "IsPKeyNVRAM",
    "IsLedInfoSupported",
    "IsSMdisabled",
    "IsSystemImageGUIDsupported",
    "IsPkeySwitchExternalPortTrapSupported",
    nullptr,
    "IsExtendedSpeedsSupported",
    "IsCapabilityMask2Supported",
    "IsCommunicatonManagementSupported",
    "IsSNMPTunnelingSupported",
    "IsReinitSupported",
    "IsDeviceManagementSupported",
    "IsVendorClassSupported",
    "IsDRNoticeSupported",
    "IsCapabilityMaskNoticeSupported",
    "IsBootManagementSupported",
    "IsLinkRoundTripLatencySupported",
    "IsClientRegistrationSupported",
    "IsOtherLocalChangesNoticeSupported",
    "IsLinkSpeedWidthPairsTableSupported",
    "IsVendorSpecificMadsTableSupported",
    "IsMcastPkeyTrapSuppressionSupported",
    "IsMulticastFDBTopSupported",
    "IsHierarchyInfoSupported",
});
constexpr std::array capability2_words{
    "IsSetNodeDescriptionSupported",   "IsPortInfoExtendedSupported", "IsVirtualizationSupported",
    "IsSwitchPortStateTableSupported", "IsLinkWidth2xSupported",      "IsLinkSpeedHDRSupported",
    "IsMKeyProtectBitsExtSupported",   "IsEnhancedTrap128Supported",  "IsPartitionTopSupported",
    "IsEnhancedQoSArbiterSupported",   "IsLinkSpeedNDRSupported",
};

bool has_bit(uint64_t mask, size_t bit) { return ((mask >> bit) & 1) != 0; }

std::string word_for_value(uint64_t value, Words words, uint64_t first_value = 0) {
  const uint64_t index = value - first_value;
  return index < words.size() ? words[index] : fmt::format("?({})", value);
}

std::string word_for_bit(uint64_t mask, Words words) {
  const auto bit = static_cast<size_t>(std::countr_zero(mask));
  return std::has_single_bit(mask) && bit < words.size() ? words[bit] : fmt::format("undefined ({})", mask);
}

bool all_bits_have_words(uint64_t mask, Words words) { return mask != 0 && mask >> words.size() == 0; }

std::string alternatives(uint64_t mask, Words words) {
  std::string text;
  const auto add = [&text](const std::string& word) { text += text.empty() ? word : " or " + word; };
  for (size_t bit = 0; bit < words.size(); ++bit) {
    if (has_bit(mask, bit)) add(words[bit]);
  }
  if (!all_bits_have_words(mask, words)) add(fmt::format("undefined ({})", mask));
  return text;
}

std::string marked_unless_standard(uint64_t mask, Words words, bool standard) {
  return alternatives(mask, words) + (standard || mask >> words.size() != 0 ? "" : " (IBA extension)");
}

std::string mask_and_words(uint64_t mask, Words words) {
  std::string text = fmt::format("{:#x}", mask);
  for (size_t bit = 0; bit < words.size(); ++bit) {
    if (has_bit(mask, bit) && words[bit] != nullptr) text += fmt::format("\n\t\t\t\t{}", words[bit]);
  }
  return text;
}

}  // namespace

std::string print_node_type(const FieldInfo& field, Bytes block) {
  const std::string word = word_for_value(field.read(block), std::array{"Channel Adapter", "Switch", "Router"}, 1);
  return word.starts_with('?') ? word + '?' : word;
}

std::string print_capabilities(const FieldInfo& field, Bytes block) {
  return mask_and_words(field.read(block), capability_words);
}

std::string print_capabilities2(const FieldInfo& field, Bytes block) {
  return mask_and_words(field.read(block), capability2_words);
}

std::string print_width(const FieldInfo& field, Bytes block) { return word_for_bit(field.read(block), width_words); }

std::string print_widths(const FieldInfo& field, Bytes block) { return alternatives(field.read(block), width_words); }

std::string print_supported_widths(const FieldInfo& field, Bytes block) {
  // The standard wants 1X, and 4X beside anything wider; 2X is free.
  const uint64_t mask = field.read(block);
  return marked_unless_standard(mask, width_words, (mask & 0xf) == 1 || (mask & 3) == 3);
}

std::string print_speed(const FieldInfo& field, Bytes block) {
  return field.read(block) == 0 ? "Extended speed" : word_for_bit(field.read(block), speed_words);
}

std::string print_speeds(const FieldInfo& field, Bytes block) {
  return marked_unless_standard(field.read(block), speed_words, has_bit(field.read(block), 0));
}

std::string print_extended_speed(const FieldInfo& field, Bytes block) {
  return field.read(block) == 0 ? "No Extended Speed" : word_for_bit(field.read(block), extended_speed_words);
}

std::string print_extended_speeds(const FieldInfo& field, Bytes block) {
  return field.read(block) == 0 ? "0" : alternatives(field.read(block), extended_speed_words);
}

std::string print_enabled_extended_speeds(const FieldInfo& field, Bytes block) {
  return field.read(block) == 30 ? "Extended link speeds disabled" : print_extended_speeds(field, block);
}

std::string print_extended_speed2(const FieldInfo& field, Bytes block) {
  return field.read(block) == 0 ? "No Extended Speed 2" : word_for_bit(field.read(block), extended_speed2_words);
}

std::string print_extended_speeds2(const FieldInfo& field, Bytes block) {
  return field.read(block) == 0 ? "0" : alternatives(field.read(block), extended_speed2_words);
}

std::string print_port_state(const FieldInfo& field, Bytes block) {
  return word_for_value(field.read(block), std::array{"NoChange", "Down", "Initialize", "Armed", "Active"});
}

std::string print_physical_state(const FieldInfo& field, Bytes block) {
  return word_for_value(field.read(block), physical_state_words);
}

std::string print_link_down_default(const FieldInfo& field, Bytes block) {
  return word_for_value(field.read(block), Words(physical_state_words).first(3));
}

std::string print_mtu(const FieldInfo& field, Bytes block) {
  return word_for_value(field.read(block), std::array{"256", "512", "1024", "2048", "4096"}, 1);
}

std::string print_vl_capacity(const FieldInfo& field, Bytes block) {
  return word_for_value(field.read(block), std::array{"VL0", "VL0-1", "VL0-3", "VL0-7", "VL0-14"}, 1);
}

std::string print_operational_vls(const FieldInfo& field, Bytes block) {
  return field.read(block) == 0 ? "No change" : print_vl_capacity(field, block);
}

}  // namespace ibx
