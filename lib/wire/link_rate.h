#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "wire/node_info.h"
#include "wire/port_info.h"

namespace ibx {

// From slowest to fastest.
enum class Speed : uint8_t { unknown, sdr, ddr, qdr, fdr10, fdr, edr, hdr, ndr, xdr };

struct LinkRate {
  uint8_t lanes = 0;  // 1, 2, 4, 8 or 12; 0 where unknown
  Speed speed = Speed::unknown;

  [[nodiscard]] bool known() const { return lanes != 0 && speed != Speed::unknown; }
  // In width or in speed.
  [[nodiscard]] bool falls_short_of(LinkRate other) const { return lanes < other.lanes || speed < other.speed; }
  // What the link can carry in one direction, after line coding.
  [[nodiscard]] double data_bits_per_second() const;
  [[nodiscard]] double signalled_bits_per_second() const;
  // The round figure that the SA's rate codes are named after.
  [[nodiscard]] unsigned nominal_mbps() const;
  friend bool operator==(const LinkRate&, const LinkRate&) = default;
};

std::string_view to_string(Speed speed);  // "EDR", or "???"
std::string to_string(LinkRate rate);     // "4xEDR"
// In either case.
std::optional<Speed> parse_speed(std::string_view text);
std::optional<LinkRate> parse_link_rate(std::string_view text);

// `capabilities` is port 0's PortInfo on a switch, and `port` itself elsewhere.
LinkRate active_rate(const PortInfo& port, const PortInfo& capabilities, bool fdr10);

// The reverse: sets the active, enabled and supported fields, and the capability bits that the rate needs.
// FDR10 is stored as QDR. The two may be one object.
void store_rate(LinkRate rate, PortInfo& port, PortInfo& capabilities);

// Whether this kind of device knows MlnxExtendedPortInfo.
bool may_support_fdr10(const NodeInfo& node);

// "Down", "Init", "Armed", "Active"; "Polling", "LinkUp" and so on.
std::string_view to_string(PortState state);
std::string_view to_string(PhysicalState state);

}  // namespace ibx
