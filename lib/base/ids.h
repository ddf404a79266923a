#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

namespace ibx {

// Enumerations, so that they compare and hash but do not mix. Make one with braces; read it with raw().
enum class Guid : uint64_t {};
enum class Lid : uint16_t {};
using PortNumber = uint8_t;

template <typename Enum>
constexpr std::underlying_type_t<Enum> raw(Enum value) {
  return static_cast<std::underlying_type_t<Enum>>(value);
}

inline constexpr Lid permissive_lid{0xffff};
inline constexpr Lid last_unicast_lid{0xbfff};
inline constexpr uint64_t default_subnet_prefix = 0xfe80000000000000;

constexpr bool is_unicast(Lid lid) { return lid != Lid{} && lid <= last_unicast_lid; }

struct Gid {
  uint64_t prefix = 0;
  Guid guid{};

  static Gid from_bytes(const uint8_t* sixteen);
  [[nodiscard]] std::array<uint8_t, 16> bytes() const;
  friend auto operator<=>(const Gid&, const Gid&) = default;
};

std::string to_string(Guid guid);       // 0x0002c90300000010
std::string to_string(const Gid& gid);  // IPv6 notation

// A number as C writes it, or four groups as sysfs does (0002:c903:0000:0010).
std::optional<Guid> parse_guid(std::string_view text);
std::optional<Gid> parse_gid(std::string_view text);

}  // namespace ibx
