#include "acm/multicast/group_message.h"

#include <algorithm>
#include <iterator>

#include "wire/acm_multicast.h"

namespace ibx::acm {
namespace {

constexpr size_t mgid_size = 16;

// The address's length field is ignored, as it is by the stock daemon.
std::optional<Address> address_in(const Mad& mad, const Mad::Field<EntryType>& type, const Mad::Field<>& data) {
  const auto address = Address::from(mad.get(type), mad.get_bytes(data));
  if (!address || address->value().empty()) return std::nullopt;
  return address;
}

}  // namespace

std::optional<GroupMessage> decode_group_message(Bytes payload) {
  if (payload.size() < Mad::size) return std::nullopt;
  const Mad mad = Mad::from(payload);
  const Method method = mad.get(Mad::method);
  const size_t group_count = mad.get(group_mad::group_count);
  if (mad.get(Mad::base_version) != 1 || mad.get(Mad::mad_class) != group_mad::mad_class ||
      mad.get(Mad::class_version) != 1 || mad.get(group_mad::control) != group_mad::resolve ||
      (method != Method::get && method != Method::get_response) || mad.get(Mad::status_word) != 0 ||
      group_count > group_mad::max_groups) {
    return std::nullopt;
  }

  GroupMessage message{is_response(method), mad.get(Mad::transaction)};
  for (size_t i = 0; i < group_count; ++i) {
    message.groups.push_back(Gid::from_bytes(&mad.get_bytes(group_mad::groups)[i * mgid_size]));
  }
  if (message.is_reply) return message;
  const auto source = address_in(mad, group_mad::source_type, group_mad::source);
  const auto destination = address_in(mad, group_mad::destination_type, group_mad::destination);
  if (!source || !destination) return std::nullopt;
  message.source = *source;
  message.destination = *destination;
  return message;
}

Mad encode_group_message(const GroupMessage& message) {
  Mad mad;
  mad.set(Mad::base_version, 1).set(Mad::mad_class, group_mad::mad_class).set(Mad::class_version, 1);
  mad.set(Mad::method, message.is_reply ? Method::get_response : Method::get);
  mad.set(group_mad::control, group_mad::resolve).set(Mad::transaction, message.transaction);
  std::vector<uint8_t> groups;
  for (const Gid& group : message.groups) std::ranges::copy(group.bytes(), std::back_inserter(groups));
  mad.set(group_mad::group_count, static_cast<uint8_t>(std::min(message.groups.size(), group_mad::max_groups)));
  mad.set_bytes(group_mad::groups, groups);
  if (message.is_reply) return mad;

  mad.set(group_mad::source_type, message.source.type).set(group_mad::source_length, address_size);
  mad.set(group_mad::destination_type, message.destination.type).set(group_mad::destination_length, address_size);
  return mad.set_bytes(group_mad::source, message.source.bytes)
      .set_bytes(group_mad::destination, message.destination.bytes);
}

}  // namespace ibx::acm
