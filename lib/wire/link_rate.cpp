#include "wire/link_rate.h"

#include <fmt/format.h>

#include "base/enum_rows.h"
#include "base/text.h"

namespace ibx {
namespace {

struct SpeedFacts {
  Speed key;
  std::string_view name;
  double lane_data_gbps;
  double lane_signal_gbps;  // before line coding and FEC
  unsigned lane_nominal_mbps;
  // The speed's bit in LinkSpeedActive, LinkSpeedExtActive and LinkSpeedExtActive2; the last one set counts.
  uint8_t basic, extended, extended2;
  uint16_t capability2;  // what CapabilityMask2 must say
};

constexpr std::array<SpeedFacts, 10> speed_facts{{
    {Speed::unknown, "???", 0, 0, 0, 0, 0, 0, 0},
    {Speed::sdr, "SDR", 2, 2.5, 2'500, 1, 0, 0, 0},
    {Speed::ddr, "DDR", 4, 5, 5'000, 2, 0, 0, 0},
    {Speed::qdr, "QDR", 8, 10, 10'000, 4, 0, 0, 0},
    {Speed::fdr10, "FDR10", 10, 10.3125, 10'000, 4, 0, 0, 0},
    {Speed::fdr, "FDR", 14.0625 * 64 / 66, 14.0625, 14'000, 4, 1, 0, 0},
    {Speed::edr, "EDR", 25, 25.78125, 25'000, 4, 2, 0, 0},
    {Speed::hdr, "HDR", 50, 53.125, 50'000, 4, 4, 0, 0x20},
    {Speed::ndr, "NDR", 100, 106.25, 100'000, 4, 8, 0, 0x420},
    {Speed::xdr, "XDR", 200, 212.5, 200'000, 4, 8, 1, 0x1c20},
}};
static_assert(has_row_for_each(speed_facts, raw(Speed::xdr) + 1));

// By bit of LinkWidthActive.
constexpr std::array<uint8_t, 5> lanes_by_bit{1, 4, 8, 12, 2};
constexpr uint16_t capability2_two_lanes = 0x10;

uint8_t width_code(unsigned lanes) {
  const auto* found = std::find(lanes_by_bit.begin(), lanes_by_bit.end(), lanes);
  return found == lanes_by_bit.end() ? 0 : static_cast<uint8_t>(1U << (found - lanes_by_bit.begin()));
}

Speed slowest_with(uint8_t SpeedFacts::*column, uint8_t code) {
  const auto* found = std::find_if(speed_facts.begin(), speed_facts.end(),
                                   [&](const SpeedFacts& facts) { return facts.*column == code; });
  return found == speed_facts.end() ? Speed::unknown : static_cast<Speed>(found - speed_facts.begin());
}

Speed active_speed(const PortInfo& port, const PortInfo& capabilities, bool fdr10) {
  const uint32_t mask = capabilities.get(PortInfo::capability_mask);
  if ((mask & port_capability::extended_speeds) != 0) {
    const bool has_second = (mask & port_capability::has_mask2) != 0 && (capabilities.get(PortInfo::capability_mask2) &
                                                                         port_capability::mask2_extended_speeds2) != 0;
    if (const uint8_t code = port.get(PortInfo::extended_speed2_active); has_second && code != 0) {
      return slowest_with(&SpeedFacts::extended2, code);
    }
    if (const uint8_t code = port.get(PortInfo::extended_speed_active); code != 0) {
      return slowest_with(&SpeedFacts::extended, code);
    }
  }
  return fdr10 ? Speed::fdr10 : slowest_with(&SpeedFacts::basic, port.get(PortInfo::speed_active));
}

uint8_t and_all_below(uint8_t bit) { return bit == 0 ? 0 : static_cast<uint8_t>(2 * bit - 1); }

bool within(uint16_t id, uint16_t first, uint16_t last) { return id >= first && id <= last; }

}  // namespace

double LinkRate::data_bits_per_second() const { return lanes * speed_facts[raw(speed)].lane_data_gbps * 1e9; }

double LinkRate::signalled_bits_per_second() const { return speed_facts[raw(speed)].lane_signal_gbps * 1e9 * lanes; }

unsigned LinkRate::nominal_mbps() const { return lanes * speed_facts[raw(speed)].lane_nominal_mbps; }

std::string_view to_string(Speed speed) { return speed_facts[raw(speed)].name; }

std::string to_string(LinkRate rate) {
  if (rate.lanes == 0) return fmt::format("??{}", to_string(rate.speed));
  return fmt::format("{}x{}", rate.lanes, to_string(rate.speed));
}

std::optional<Speed> parse_speed(std::string_view text) {
  const std::string wanted = to_lower(text);
  for (size_t index = 1; index < speed_facts.size(); ++index) {
    if (to_lower(speed_facts[index].name) == wanted) return static_cast<Speed>(index);
  }
  return std::nullopt;
}

std::optional<LinkRate> parse_link_rate(std::string_view text) {
  const size_t times = text.find_first_of("xX");
  if (times == std::string_view::npos) return std::nullopt;
  const auto lanes = parse_number<uint8_t>(text.substr(0, times), 10);
  const auto speed = parse_speed(trim(text.substr(times + 1)));
  if (!lanes || width_code(*lanes) == 0 || !speed) return std::nullopt;
  return LinkRate{*lanes, *speed};
}

LinkRate active_rate(const PortInfo& port, const PortInfo& capabilities, bool fdr10) {
  LinkRate rate{0, active_speed(port, capabilities, fdr10)};
  for (const uint8_t lanes : lanes_by_bit) {
    if (width_code(lanes) == port.get(PortInfo::width_active)) rate.lanes = lanes;
  }
  return rate;
}

void store_rate(LinkRate rate, PortInfo& port, PortInfo& capabilities) {
  const SpeedFacts& facts = speed_facts[raw(rate.speed)];
  const uint8_t width = width_code(rate.lanes);
  const uint8_t widths = width | width_code(1) | width_code(4);
  port.set(PortInfo::width_active, width).set(PortInfo::width_enabled, widths).set(PortInfo::width_supported, widths);
  port.set(PortInfo::speed_active, facts.basic)
      .set(PortInfo::speed_enabled, and_all_below(facts.basic))
      .set(PortInfo::speed_supported, and_all_below(facts.basic));
  port.set(PortInfo::extended_speed_active, facts.extended)
      .set(PortInfo::extended_speed_enabled, and_all_below(facts.extended))
      .set(PortInfo::extended_speed_supported, and_all_below(facts.extended));
  port.set(PortInfo::extended_speed2_active, facts.extended2)
      .set(PortInfo::extended_speed2_enabled, facts.extended2)
      .set(PortInfo::extended_speed2_supported, facts.extended2);

  const uint16_t mask2 = facts.capability2 | (rate.lanes == 2 ? capability2_two_lanes : 0);
  const uint32_t mask =
      (facts.extended != 0 ? port_capability::extended_speeds : 0) | (mask2 != 0 ? port_capability::has_mask2 : 0);
  capabilities.set(PortInfo::capability_mask, capabilities.get(PortInfo::capability_mask) | mask);
  capabilities.set(PortInfo::capability_mask2, capabilities.get(PortInfo::capability_mask2) | mask2);
}

bool may_support_fdr10(const NodeInfo& node) {
  constexpr uint32_t bull = 0x119f;
  const uint16_t id = node.get(NodeInfo::device_id);
  if (within(id, 0x1003, 0x101b) || within(id, 0xc738, 0xc73b) || within(id, 0xcf08, 0xcf09)) return true;
  if (id == 0xa2d2 || id == 0xc839 || id == 0xcb20 || id == 0xd2f0) return true;
  // Bull builds switches and adapters on the same chips, under device ids of its own.
  return node.get(NodeInfo::vendor_id) == bull && within(id, 0x1b00, 0x1bff);
}

std::string_view to_string(PortState state) {
  constexpr std::array<std::string_view, 5> names{"Unknown", "Down", "Init", "Armed", "Active"};
  return names[raw(state) < names.size() ? raw(state) : 0];
}

std::string_view to_string(PhysicalState state) {
  constexpr std::array<std::string_view, 8> names{"Unknown",  "Sleep",  "Polling",       "Disabled",
                                                  "Training", "LinkUp", "ErrorRecovery", "PhyTest"};
  return names[raw(state) < names.size() ? raw(state) : 0];
}

}  // namespace ibx
