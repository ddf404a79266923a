#pragma once

#include <vector>

#include "acm/addresses/address.h"
#include "wire/mad.h"

namespace ibx::acm {

// A question to the multicast group, or its owner's reply. docs/dev/acm-protocol.md has the layout.
struct GroupMessage {
  bool is_reply = false;
  uint64_t transaction = 0;
  Address source{}, destination{};  // of a question only
  // In a question, those that the asker has joined, the best last. In a reply, the best that both have.
  std::vector<Gid> groups{};

  friend bool operator==(const GroupMessage&, const GroupMessage&) = default;
};

// None for anything but a well-formed question or a successful reply.
std::optional<GroupMessage> decode_group_message(Bytes payload);
Mad encode_group_message(const GroupMessage& message);

}  // namespace ibx::acm
