#include "acm/addresses/address.h"

#include <arpa/inet.h>

namespace ibx::acm {
namespace {

Bytes address_within(EntryType type, Bytes data) {
  const auto first = [data](size_t size) { return data.size() >= size ? data.first(size) : Bytes(); };
  switch (type) {
    case EntryType::name:
      return first(std::min(text_in(data).size(), address_size));
    case EntryType::ipv4:
      return first(4);
    case EntryType::ipv6:
    case EntryType::gid:
      return first(16);
    case EntryType::lid:
      return first(2);
    default:
      return {};
  }
}

}  // namespace

std::optional<Address> Address::from(EntryType type, Bytes data) {
  const Bytes value = address_within(type, data);
  if (value.empty() && type != EntryType::name) return std::nullopt;
  Address address{type};
  std::copy(value.begin(), value.end(), address.bytes.begin());
  return address;
}

Address Address::from(Lid lid) {
  Address address{EntryType::lid};
  write_bits(address.bytes, 0, 16, raw(lid));
  return address;
}

std::optional<Address> Address::from_name(std::string_view name) {
  if (name.empty() || name.size() > max_name_length) return std::nullopt;
  return from(EntryType::name, bytes_of(name));
}

std::optional<Address> Address::from_ip(std::string_view text) {
  const std::string terminated(text);
  Address address{EntryType::ipv4};
  if (inet_pton(AF_INET, terminated.c_str(), address.bytes.data()) == 1) return address;
  address.type = EntryType::ipv6;
  if (inet_pton(AF_INET6, terminated.c_str(), address.bytes.data()) == 1) return address;
  return std::nullopt;
}

Bytes Address::value() const { return address_within(type, bytes); }

Address Address::folded() const {
  Address lower = *this;
  if (type != EntryType::name) return lower;
  for (uint8_t& byte : lower.bytes) {
    if (byte >= 'A' && byte <= 'Z') byte += 'a' - 'A';
  }
  return lower;
}

std::string to_string(const Address& address) {
  if (address.type == EntryType::name) return std::string(text_in(address.bytes));
  if (address.type == EntryType::lid) return std::to_string(raw(address.lid()));
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(address.type == EntryType::ipv4 ? AF_INET : AF_INET6, address.bytes.data(), text.data(), text.size());
  return text.data();
}

}  // namespace ibx::acm
