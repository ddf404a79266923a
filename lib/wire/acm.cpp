#include "wire/acm.h"

#include <cerrno>
#include <cstring>

namespace ibx::acm {

struct EndpointBody : Block<EndpointBody, 80> {
  static constexpr Field<Guid> node_guid{"NodeGuid", 0, 64};
  static constexpr Field<PortNumber> port{"Port", 64, 8};
  static constexpr Field<PortNumber> port_count{"PortCount", 72, 8};
  static constexpr Field<uint16_t> pkey{"P_Key", 96, 16};
  static constexpr Field<size_t> address_count{"AddressCount", 112, 16};
  static constexpr Field<> provider{"Provider", 128, 512};
};

namespace {

constexpr uint8_t reply_bit = 0x80;
constexpr size_t data_at = 3, length_at = 6, transaction_at = 8;
constexpr size_t entry_type_at = 4, entry_data_at = 8;

Opcode opcode_of(Bytes message) { return static_cast<Opcode>(message[1] & ~reply_bit); }

// The length is in host order for a resolve, and big-endian otherwise.
void store_length(std::span<uint8_t> message) {
  const auto length = static_cast<uint16_t>(message.size());
  if (opcode_of(message) == Opcode::resolve) {
    std::memcpy(&message[length_at], &length, sizeof length);
  } else {
    write_bits(message, length_at * 8, 16, length);
  }
}

void store_header(std::span<uint8_t> message, const Header& header) {
  message[0] = protocol_version;
  message[1] = raw(header.opcode) | (header.is_reply ? reply_bit : 0);
  message[2] = raw(header.status);
  std::memcpy(&message[data_at], header.data.data(), header.data.size());
  std::memcpy(&message[transaction_at], header.transaction.data(), header.transaction.size());
  store_length(message);
}

}  // namespace

int errno_of(Status status) {
  switch (status) {
    case Status::success:
      return 0;
    case Status::no_memory:
      return ENOMEM;
    case Status::no_data:
      return ENODATA;
    case Status::not_connected:
      return ENOTCONN;
    case Status::timed_out:
      return ETIMEDOUT;
    case Status::bad_source:
    case Status::bad_destination:
      return EADDRNOTAVAIL;
    default:
      return EINVAL;
  }
}

std::optional<size_t> message_size(Bytes header) {
  const Opcode opcode = opcode_of(header);
  if (header[0] != protocol_version || opcode < Opcode::resolve || opcode > Opcode::endpoint) return std::nullopt;
  uint16_t length = 0;
  if (opcode == Opcode::resolve) {
    std::memcpy(&length, &header[length_at], sizeof length);
  } else {
    length = static_cast<uint16_t>(read_bits(header, length_at * 8, 16));
  }
  if (length < header_size) return std::nullopt;
  return length;
}

Header decode_header(Bytes message) {
  Header header{opcode_of(message), (message[1] & reply_bit) != 0, static_cast<Status>(message[2])};
  std::memcpy(header.data.data(), &message[data_at], header.data.size());
  std::memcpy(header.transaction.data(), &message[transaction_at], header.transaction.size());
  return header;
}

std::optional<size_t> entry_count(Bytes message) {
  const size_t body = message.size() - header_size;
  if (body % entry_size != 0) return std::nullopt;
  return body / entry_size;
}

Entry decode_entry(Bytes message, size_t index) {
  const Bytes source = message.subspan(header_size + index * entry_size, entry_size);
  Entry entry;
  std::memcpy(&entry.flags, source.data(), sizeof entry.flags);
  std::memcpy(&entry.type, &source[entry_type_at], sizeof entry.type);
  std::memcpy(entry.data.data(), &source[entry_data_at], address_size);
  return entry;
}

std::optional<std::vector<uint64_t>> decode_counters(Bytes message) {
  const Bytes body = message.subspan(header_size);
  const unsigned count = message[data_at];
  if (count == 0 || count * sizeof(uint64_t) > body.size()) return std::nullopt;
  std::vector<uint64_t> values(count);
  for (unsigned i = 0; i < count; ++i) values[i] = read_bits(body, i * 64, 64);
  return values;
}

std::optional<EndpointInfo> decode_endpoint(Bytes message) {
  if (message.size() < header_size + EndpointBody::size) return std::nullopt;
  const auto body = EndpointBody::from(message.subspan(header_size));
  const Bytes addresses = message.subspan(header_size + EndpointBody::size);
  const size_t count = body.get(EndpointBody::address_count);
  if (count * address_size > addresses.size()) return std::nullopt;

  EndpointInfo endpoint{body.get(EndpointBody::node_guid), body.get(EndpointBody::port),
                        body.get(EndpointBody::port_count), body.get(EndpointBody::pkey),
                        std::string(text_in(body.get_bytes(EndpointBody::provider)))};
  for (size_t i = 0; i < count; ++i) {
    endpoint.addresses.emplace_back(text_in(addresses.subspan(i * address_size, address_size)));
  }
  return endpoint;
}

// NOLINTNEXTLINE(*-member-init): only the bytes in use are ever written or read
Message::Message(const Header& header) { store_header({bytes_.data(), size_}, header); }

// NOLINTNEXTLINE(*-member-init)
Message::Message(Header header, const Counters& counters) {
  header.data[0] = counter_count;
  store_header({bytes_.data(), size_}, header);
  for (const uint64_t value : counters.values) write_bits(grow(sizeof value), 0, 64, value);
}

Message& Message::add(const Entry& entry) {
  const std::span<uint8_t> target = grow(entry_size);
  std::memcpy(target.data(), &entry.flags, sizeof entry.flags);
  std::memcpy(&target[entry_type_at], &entry.type, sizeof entry.type);
  std::memcpy(&target[entry_data_at], entry.data.data(), address_size);
  return *this;
}

std::span<uint8_t> Message::grow(size_t by) {
  const std::span<uint8_t> added = std::span(bytes_).subspan(size_, by);
  std::memset(added.data(), 0, by);
  size_ += by;
  store_length({bytes_.data(), size_});
  return added;
}

std::vector<uint8_t> encode_endpoint(const Header& header, const EndpointInfo& endpoint) {
  const size_t count = std::min(endpoint.addresses.size(), max_listed_addresses);
  EndpointBody body;
  body.set(EndpointBody::node_guid, endpoint.node_guid)
      .set(EndpointBody::port, endpoint.port)
      .set(EndpointBody::port_count, endpoint.port_count)
      .set(EndpointBody::pkey, endpoint.pkey)
      .set(EndpointBody::address_count, count)
      .set_bytes(EndpointBody::provider, bytes_of(endpoint.provider));

  std::vector<uint8_t> message(header_size + EndpointBody::size + count * address_size);
  store_header(message, header);
  std::memcpy(&message[header_size], body.bytes.data(), EndpointBody::size);
  for (size_t i = 0; i < count; ++i) {
    const std::string& text = endpoint.addresses[i];
    // The stock client prints each as a C string, so the last byte stays zero.
    std::copy_n(text.begin(), std::min(text.size(), address_size - 1),
                &message[header_size + EndpointBody::size + i * address_size]);
  }
  return message;
}

}  // namespace ibx::acm
