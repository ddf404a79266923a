#include "applets/ibportstate/operations.h"

#include <algorithm>
#include <array>

#include "applets/common/fabric_options.h"
#include "base/text.h"

namespace ibx::applets::ibportstate {
namespace {

struct StateWord {
  std::string_view name;
  PhysicalState physical_state = PhysicalState::no_change;
  PortState state = PortState::no_change;
};

constexpr std::array state_words{
    StateWord{"query"},
    StateWord{"enable", PhysicalState::polling},
    StateWord{"reset", PhysicalState::polling},
    StateWord{"on", PhysicalState::polling},
    StateWord{"disable", PhysicalState::disabled},
    StateWord{"off", PhysicalState::disabled},
    StateWord{"down", PhysicalState::no_change, PortState::down},
    StateWord{"arm", PhysicalState::no_change, PortState::armed},
    StateWord{"active", PhysicalState::no_change, PortState::active},
};

struct ValueWord {
  std::string_view name;
  const FieldInfo* field;  // null for fdr10, which is not in PortInfo
  uint64_t least, most;
  std::string_view meaning;
};

constexpr uint64_t all_widths = 255;

constexpr std::array value_words{
    ValueWord{"width", &PortInfo::width_enabled, 0, 31,
              "the sum of 1 (1x), 2 (4x), 4 (8x), 8 (12x), 16 (2x); or 255 for all"},
    ValueWord{"speed", &PortInfo::speed_enabled, 0, 15, "the sum of 1 (SDR), 2 (DDR), 4 (QDR); 15 for all"},
    ValueWord{"espeed", &PortInfo::extended_speed_enabled, 0, 255,
              "the sum of 1 (FDR), 2 (EDR), 4 (HDR), 8 (NDR), or 30 for none or 31 for all; plus 32 (XDR)"},
    ValueWord{"fdr10", nullptr, 0, 1, "1 enables FDR10"},
    ValueWord{"vls", &PortInfo::operational_vls, 1, 5, "1, 2, 4, 8 or 15 virtual lanes"},
    ValueWord{"mtu", &PortInfo::neighbor_mtu, 1, 5, "256 to 4096 bytes"},
    ValueWord{"lid", &PortInfo::lid, 1, raw(last_unicast_lid), "the port's LID"},
    ValueWord{"smlid", &PortInfo::sm_lid, 1, raw(last_unicast_lid), "the LID of its SM"},
    ValueWord{"lmc", &PortInfo::lmc, 0, 7, "the port has 2 to this power LIDs"},
    ValueWord{"mkey", &PortInfo::m_key, 0, ~uint64_t{0}, "a new M_Key; anything but a number asks for it"},
    ValueWord{"mkeylease", &PortInfo::m_key_lease, 0, 0xffff, "the M_Key's lease, in seconds"},
    ValueWord{"mkeyprot", &PortInfo::m_key_protection, 0, 3, "the M_Key's level of protection"},
};

Result<uint64_t> parse_value(const ValueWord& word, const std::string& text) {
  if (word.field == &PortInfo::m_key) return read_key(text, "new M_Key");
  const std::optional<uint64_t> value = parse_u64(text);
  if (value && *value >= word.least && *value <= word.most) return *value;
  if (word.field == &PortInfo::width_enabled && value == all_widths) return all_widths;
  return fail("{} takes a number from {} to {}, not '{}': {}", word.name, word.least, word.most, text, word.meaning);
}

}  // namespace

Result<Operations> parse_operations(std::span<const std::string> words) {
  Operations asked;
  std::string_view earlier_state;
  for (size_t at = 0; at < words.size(); ++at) {
    const std::string_view name = words[at];
    asked.changes = asked.changes || name != "query";
    if (const auto* state = std::ranges::find(state_words, name, &StateWord::name); state != state_words.end()) {
      if (!earlier_state.empty()) return fail("give either {} or {}, not both", earlier_state, name);
      earlier_state = name;
      asked.settings.state = state->state;
      asked.settings.physical_state = state->physical_state;
      asked.only_if_disabled = name == "on";
      continue;
    }
    const auto* word = std::ranges::find(value_words, name, &ValueWord::name);
    if (word == value_words.end()) return fail("there is no operation '{}'; --help lists them", name);
    if (++at == words.size()) return fail("{} needs a value: {}", name, word->meaning);
    const uint64_t value = IBX_TRY(parse_value(*word, words[at]));
    if (word->field == nullptr) {
      asked.settings.fdr10 = value != 0;
    } else if (word->field == &PortInfo::extended_speed_enabled) {
      // The value's low bits go into LinkSpeedExtEnabled, and the higher ones (XDR) into LinkSpeedExtEnabled2.
      const unsigned width = word->field->width;
      asked.settings.values.emplace_back(word->field, value % (1U << width));
      asked.settings.values.emplace_back(&PortInfo::extended_speed2_enabled, value >> width);
    } else {
      asked.settings.values.emplace_back(word->field, value);
    }
    asked.sets_key = asked.sets_key || name.starts_with("mkey");
  }
  return asked;
}

std::string operations_help() {
  std::string text =
      "At most one of these operations:\n"
      "  query              Change nothing (the default)\n"
      "  enable, reset      Have the link train again\n"
      "  on                 The same, but only if the port is disabled\n"
      "  disable, off       Take the link out of service\n"
      "  down, arm, active  Set the logical state\n"
      "\nAny of these. Widths and speeds apply when the link next trains:";
  for (const ValueWord& word : value_words)
    text += fmt::format("\n  {:<18} {}", fmt::format("{} N", word.name), word.meaning);
  return text;
}

}  // namespace ibx::applets::ibportstate
