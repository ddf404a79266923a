#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "base/ids.h"
#include "wire/field.h"

// The messages between the path service and its clients, as in rdma-core's infiniband/acm.h.
// Byte order varies from field to field, so these are not Blocks. docs/dev/acm-protocol.md has the layouts.
namespace ibx::acm {

inline constexpr uint8_t protocol_version = 1;
inline constexpr size_t header_size = 16, entry_size = 72, address_size = 64, max_entries = 8;
inline constexpr size_t max_request_size = header_size + max_entries * entry_size;
inline constexpr size_t max_listed_addresses = 1022;  // all that a 16-bit length has room for

enum class Opcode : uint8_t { resolve = 1, counters = 2, endpoint = 3 };

enum class Status : uint8_t {
  success = 0,
  no_memory = 1,
  invalid = 2,
  no_data = 3,
  not_connected = 5,
  timed_out = 6,
  bad_source = 7,
  bad_source_type = 8,
  bad_destination = 9,
  bad_destination_type = 10,
};

// The errno that the stock client shows for a status.
int errno_of(Status status);

enum class EntryType : uint16_t { none = 0, name = 1, ipv4 = 2, ipv6 = 3, gid = 4, lid = 5, path = 0x10 };

namespace entry_flag {
inline constexpr uint32_t source = 1, destination = 2, no_delay = 1U << 30, query_sa = 1U << 31;
// On a path in a reply: how it may be used.
inline constexpr uint32_t bidirectional_path = 0x2b, outbound_path = 0x0a;
}  // namespace entry_flag

using AddressBytes = std::array<uint8_t, address_size>;

struct Entry {
  uint32_t flags = 0;
  EntryType type{};
  AddressBytes data{};
};

struct Header {
  Opcode opcode{};
  bool is_reply = false;
  Status status{};
  std::array<uint8_t, 3> data{};  // bytes 3 to 5, whose meaning depends on the opcode
  std::array<uint8_t, 8> transaction{};

  // The header that answers this one.
  [[nodiscard]] Header reply(Status with) const { return {opcode, true, with, {}, transaction}; }
};

enum class Statistic : uint8_t { error, resolve, no_data, address_query, address_cache, route_query, route_cache };
inline constexpr size_t counter_count = 7;

struct Counters {
  std::array<uint64_t, counter_count> values{};

  void count(Statistic counter) { ++values[raw(counter)]; }
  uint64_t operator[](Statistic counter) const { return values[raw(counter)]; }
};

struct EndpointInfo {
  Guid node_guid{};
  PortNumber port = 0;
  PortNumber port_count = 0;
  uint16_t pkey = 0;
  std::string provider;
  std::vector<std::string> addresses;
  friend bool operator==(const EndpointInfo&, const EndpointInfo&) = default;
};

// The size of the message that begins with these 16 bytes. None if the version or opcode is unknown, or the size
// is less than a header: the stream cannot be followed from there.
std::optional<size_t> message_size(Bytes header);

// These take a whole message, of at least a header.
Header decode_header(Bytes message);
// None unless the body is a whole number of entries.
std::optional<size_t> entry_count(Bytes message);
Entry decode_entry(Bytes message, size_t index);
// None where a count does not fit the message's size.
std::optional<std::vector<uint64_t>> decode_counters(Bytes message);
std::optional<EndpointInfo> decode_endpoint(Bytes message);

// A message that is small enough to need no allocation: any request, and any reply but an endpoint's.
class Message {
 public:
  explicit Message(const Header& header);
  Message(Header header, const Counters& counters);

  // At most max_entries.
  Message& add(const Entry& entry);
  [[nodiscard]] Bytes bytes() const { return {bytes_.data(), size_}; }

 private:
  std::span<uint8_t> grow(size_t by);

  std::array<uint8_t, max_request_size> bytes_;
  size_t size_ = header_size;
};

// Lists the first max_listed_addresses addresses.
std::vector<uint8_t> encode_endpoint(const Header& header, const EndpointInfo& endpoint);

}  // namespace ibx::acm
