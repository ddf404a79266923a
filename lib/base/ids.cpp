#include "base/ids.h"

#include <arpa/inet.h>
#include <endian.h>
#include <fmt/compile.h>

#include <cstring>

#include "base/text.h"

namespace ibx {

Gid Gid::from_bytes(const uint8_t* sixteen) {
  std::array<uint64_t, 2> halves{};
  std::memcpy(halves.data(), sixteen, sizeof halves);
  return {be64toh(halves[0]), Guid{be64toh(halves[1])}};
}

std::array<uint8_t, 16> Gid::bytes() const {
  const std::array<uint64_t, 2> halves{htobe64(prefix), htobe64(raw(guid))};
  std::array<uint8_t, 16> wire{};
  std::memcpy(wire.data(), halves.data(), sizeof halves);
  return wire;
}

std::string to_string(Guid guid) { return fmt::format(FMT_COMPILE("0x{:016x}"), raw(guid)); }

std::string to_string(const Gid& gid) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(AF_INET6, gid.bytes().data(), text.data(), text.size());
}

std::optional<Guid> parse_guid(std::string_view text) {
  const auto groups = split(text, ':');
  if (groups.size() == 1) {
    const auto number = parse_u64(text);
    return number ? std::optional(Guid{*number}) : std::nullopt;
  }
  if (groups.size() != 4) return std::nullopt;
  uint64_t guid = 0;
  for (const auto group : groups) {
    const auto number = parse_number<uint16_t>(group, 16);
    if (!number) return std::nullopt;
    guid = guid << 16 | *number;
  }
  return Guid{guid};
}

std::optional<Gid> parse_gid(std::string_view text) {
  std::array<uint8_t, 16> wire{};
  if (inet_pton(AF_INET6, std::string(text).c_str(), wire.data()) != 1) return std::nullopt;
  return Gid::from_bytes(wire.data());
}

}  // namespace ibx
