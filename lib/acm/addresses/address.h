#pragma once

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "wire/acm.h"
#include "wire/pkey.h"

namespace ibx::acm {

inline constexpr size_t max_name_length = address_size - 1;

// A name, IP address, GID or LID as clients give it. The bytes after it are zero, so that it compares.
struct Address {
  EntryType type{};
  AddressBytes bytes{};

  // Drops whatever follows the address in `data`. None for a path or an unknown type.
  static std::optional<Address> from(EntryType type, Bytes data);
  static Address from(Lid lid);
  // None if it is empty or longer than max_name_length.
  static std::optional<Address> from_name(std::string_view name);
  static std::optional<Address> from_ip(std::string_view text);

  [[nodiscard]] bool is_ip() const { return type == EntryType::ipv4 || type == EntryType::ipv6; }
  // Without the padding.
  [[nodiscard]] Bytes value() const;
  [[nodiscard]] Gid gid() const { return Gid::from_bytes(bytes.data()); }
  [[nodiscard]] Lid lid() const { return static_cast<Lid>(read_bits(bytes, 0, 16)); }
  // With a name in lower case, since host names are not case-sensitive.
  [[nodiscard]] Address folded() const;
  [[nodiscard]] Entry entry(uint32_t flags) const { return {flags, type, bytes}; }

  friend auto operator<=>(const Address&, const Address&) = default;
};

std::string to_string(const Address& address);

}  // namespace ibx::acm
