#include "acm/kernel/kernel_request.h"

#include <linux/netlink.h>
#include <rdma/rdma_netlink.h>

namespace ibx::acm {
namespace {

static_assert(raw(KernelOperation::resolve_path) == RDMA_NL_GET_TYPE(RDMA_NL_LS, RDMA_NL_LS_OP_RESOLVE));
static_assert(raw(KernelOperation::resolve_ip) == RDMA_NL_GET_TYPE(RDMA_NL_LS, RDMA_NL_LS_OP_IP_RESOLVE));
static_assert(rdma_netlink_protocol == NETLINK_RDMA && local_service_group_mask == 1U << (RDMA_NL_GROUP_LS - 1));

// The kernel sends a field only if the path must match it, so a zero here is a condition and not "any".
template <typename Sent, typename Field>
bool take_kernel_number(Bytes value, const Field& field, PathQuery& query) {
  const auto number = load<Sent>(value);
  if (!number) return false;
  query.wanted.set(field, *number);
  if (*number == 0) query.zeros_that_count |= component_bits(PathRecord::components, field);
  return true;
}

bool take_kernel_gid(Bytes value, const PathRecord::Field<Gid>& field, PathQuery& query) {
  query.wanted.set_bytes(field, value);
  return value.size() == field.width / 8U;
}

bool take_kernel_attribute(const NetlinkAttribute& attribute, PathQuery& query) {
  const Bytes value = attribute.value;
  switch (attribute.type & ~RDMA_NLA_F_MANDATORY) {
    case LS_NLA_TYPE_SERVICE_ID:
      return take_kernel_number<uint64_t>(value, PathRecord::service_id, query);
    case LS_NLA_TYPE_DGID:
      return take_kernel_gid(value, PathRecord::dgid, query);
    case LS_NLA_TYPE_SGID:
      return take_kernel_gid(value, PathRecord::sgid, query);
    case LS_NLA_TYPE_TCLASS:
      return take_kernel_number<uint8_t>(value, PathRecord::traffic_class, query);
    case LS_NLA_TYPE_QOS_CLASS:
      return take_kernel_number<uint16_t>(value, PathRecord::qos_class, query);
    case LS_NLA_TYPE_PKEY:
      query.wanted.set(PathRecord::pkey, load<uint16_t>(value).value_or(0));
      return value.size() >= sizeof(uint16_t);
    default:
      return (attribute.type & RDMA_NLA_F_MANDATORY) == 0;
  }
}

}  // namespace

bool is_kernel_request(const NetlinkMessage& message) {
  return RDMA_NL_GET_CLIENT(message.type) == RDMA_NL_LS && (message.flags & NLM_F_REQUEST) != 0;
}

std::optional<KernelPathRequest> decode_kernel_path_request(const NetlinkMessage& message) {
  const auto header = load<rdma_ls_resolve_header>(message.body);
  const auto attributes = split_netlink_attributes(message.body, sizeof(rdma_ls_resolve_header));
  if (message.type != raw(KernelOperation::resolve_path) || !header || !attributes) return std::nullopt;
  if (header->path_use >= LS_RESOLVE_PATH_USE_MAX) return std::nullopt;

  KernelPathRequest request{{std::string(text_in(header->device_name)), header->port_num},
                            header->path_use == LS_RESOLVE_PATH_USE_UNIDIRECTIONAL};
  for (const NetlinkAttribute& attribute : *attributes) {
    if (!take_kernel_attribute(attribute, request.query)) return std::nullopt;
  }
  if (request.query.wanted.get(PathRecord::dgid) == Gid()) return std::nullopt;
  return request;
}

std::optional<Address> decode_kernel_ip_request(const NetlinkMessage& message) {
  const auto attributes = split_netlink_attributes(message.body, sizeof(rdma_ls_ip_resolve_header));
  if (message.type != raw(KernelOperation::resolve_ip) || !attributes || attributes->size() != 1) return std::nullopt;
  const int type = attributes->front().type & ~RDMA_NLA_F_MANDATORY;
  if (type != LS_NLA_TYPE_IPV4 && type != LS_NLA_TYPE_IPV6) return std::nullopt;
  return Address::from(type == LS_NLA_TYPE_IPV4 ? EntryType::ipv4 : EntryType::ipv6, attributes->front().value);
}

NetlinkWriter kernel_path_reply(uint32_t sequence, const PathRecord& path, bool outbound_only) {
  const struct {
    uint32_t flags, reserved;
    std::array<uint8_t, PathRecord::size> record;
  } data{outbound_only ? entry_flag::outbound_path : entry_flag::bidirectional_path, 0, path.bytes};
  NetlinkWriter reply(raw(KernelOperation::resolve_path), 0, sequence);
  reply.attribute(LS_NLA_TYPE_PATH_RECORD, object_bytes(data));
  return reply;
}

NetlinkWriter kernel_ip_reply(uint32_t sequence, const Gid& gid) {
  NetlinkWriter reply(raw(KernelOperation::resolve_ip), 0, sequence);
  reply.attribute(LS_NLA_TYPE_DGID, gid.bytes());
  return reply;
}

NetlinkWriter kernel_error_reply(uint16_t type, uint32_t sequence) { return {type, RDMA_NL_LS_F_ERR, sequence}; }

}  // namespace ibx::acm
